// Package schedules turns due schedules into jobs. Every node runs it and none leads: each takes
// a different batch, and a batch counts only if its schedules are still as they were read.
package schedules

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/internal/outage"
	"github.com/ninesharp/ninesharp/internal/store"
)

// Batches are small so that no worker's sync waits long behind a tick. The first of a spike are
// smaller still, so that its first jobs start at once.
const firstBatch, fullBatch = 4, 50

// Config is what a ticker works with.
type Config struct {
	Store  *store.Store
	Logger *slog.Logger
}

// Run ticks until ctx ends, and rides out any loss of Redis.
func Run(ctx context.Context, config Config) error {
	log := cmp.Or(config.Logger, slog.Default())
	ticking := outage.New(log, "fire schedules")
	var tickers sync.WaitGroup
	for _, shard := range config.Store.Shards() {
		tickers.Go(func() { ticker{shard, log, ticking}.Run(ctx) })
	}
	tickers.Wait()
	return nil
}

type ticker struct {
	shard  *store.Shard
	log    *slog.Logger
	outage *outage.Log
}

// Run sleeps between ticks until a schedule is due.
func (t ticker) Run(ctx context.Context) {
	_, _ = t.shard.Fire(ctx, nil) // has Redis compile the script now, and not at nine o'clock
	for batch := firstBatch; ; {
		next, err := t.tick(ctx, batch)
		if batch = min(2*batch, fullBatch); next > 0 {
			batch = firstBatch
		}
		if t.outage.Note(ctx, err) {
			next = outage.Pause
		}
		if t.shard.AwaitTick(ctx, next) != nil {
			return
		}
	}
}

func (t ticker) tick(ctx context.Context, batch int) (next time.Duration, err error) {
	due, next, err := t.shard.TakeDue(ctx, batch)
	if err != nil || len(due) == 0 {
		return next, err
	}
	firings, err := Firings(due)
	if err != nil { // such as a zone that this machine does not know; another node may
		t.log.Error("left schedules unfired", "error", err)
	}
	_, err = t.shard.Fire(context.WithoutCancel(ctx), firings)
	return 0, err
}
