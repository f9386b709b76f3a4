package dispatcher

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"
)

const (
	queueGroup   = "nodes"
	maxRequests  = 1024 // in progress at once, for one subject
	drainTimeout = 2 * time.Second
)

// serve answers a subject's requests, side by side, until ctx ends.
func serve(ctx context.Context, nc *nats.Conn, subject string, answer func(context.Context, []byte) []byte) error {
	var requests errgroup.Group
	requests.SetLimit(maxRequests)
	sub, err := nc.QueueSubscribe(subject, queueGroup, func(request *nats.Msg) {
		requests.Go(func() error {
			_ = request.Respond(answer(context.WithoutCancel(ctx), request.Data)) // the worker asks again
			return nil
		})
	})
	if err != nil {
		return fmt.Errorf("subscribe to %s: %w", subject, err)
	}
	closed := make(chan struct{})
	sub.SetClosedHandler(func(string) { close(closed) })
	<-ctx.Done()

	if !nc.IsConnected() || sub.Drain() != nil {
		_ = sub.Unsubscribe() // fails only if the subscription is over already
	}
	select {
	case <-closed:
	case <-time.After(drainTimeout):
		_ = sub.Unsubscribe()
	}
	return requests.Wait()
}
