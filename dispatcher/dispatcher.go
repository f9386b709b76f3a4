// Package dispatcher moves due jobs from the store into JetStream, serves the workers that
// pull them, and takes back what they drop. Any number of nodes may run it side by side.
package dispatcher

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/internal/outage"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
)

// Config is what a dispatcher works with.
type Config struct {
	Store     *store.Store
	NATS      *nats.Conn
	Namespace string
	Logger    *slog.Logger
}

// Run works until ctx ends, and then answers the requests that it has begun. It rides out
// any loss of Redis or NATS, and fails only if it cannot start.
func Run(ctx context.Context, config Config) error {
	namespace := protocol.Namespace(cmp.Or(config.Namespace, protocol.DefaultNamespace))
	if err := namespace.Check(); err != nil {
		return err
	}
	js, err := jetstream.New(config.NATS)
	if err != nil {
		return fmt.Errorf("open JetStream: %w", err)
	}
	log := cmp.Or(config.Logger, slog.Default())
	streams := &streams{nc: config.NATS, js: js, namespace: namespace, outage: outage.New(log, "use JetStream")}
	workers := &workers{store: config.Store, streams: streams, outage: outage.New(log, "serve workers")}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return serve(ctx, config.NATS, namespace.Sync(), workers.sync) })
	group.Go(func() error { return serve(ctx, config.NATS, namespace.Renew(), workers.renew) })
	group.Go(func() error { return serve(ctx, config.NATS, namespace.Save(), workers.save) })
	dispatching, sweeping := outage.New(log, "dispatch"), outage.New(log, "sweep")
	for _, shard := range config.Store.Shards() {
		group.Go(func() error { return (&dispatch{shard, streams, dispatching}).Run(ctx) })
		group.Go(func() error { return (&sweep{shard, log, sweeping}).Run(ctx) })
	}
	return group.Wait()
}
