// Package schedules manages cron schedules and turns their occasions into jobs.
//
// Service is what the API calls. Run is the ticker. Every node runs one and there is no leader: each
// takes a different batch of due schedules, and fires a schedule only if it has not changed since it was read.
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

// Config is what Run needs.
type Config struct {
	Store  *store.Store
	Logger *slog.Logger
}

// Run fires due schedules until ctx ends. It survives any outage of Redis.
func Run(ctx context.Context, config Config) error {
	log := cmp.Or(config.Logger, slog.Default())
	outages := outage.New(log, "fire schedules")
	var tickers sync.WaitGroup
	for _, shard := range config.Store.Shards() {
		tickers.Go(func() { ticker{shard, log, outages}.Run(ctx) })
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
	_, _ = t.shard.Fire(ctx, nil) // loads the script now, so that the first spike does not wait for that
	batch := firstBatch
	for {
		next, err := t.tick(ctx, batch)
		if next > 0 {
			batch = firstBatch
		} else {
			batch = min(2*batch, fullBatch)
		}
		if t.outage.Note(ctx, err) {
			next = outage.Pause
		}
		if t.shard.AwaitTick(ctx, next) != nil {
			return
		}
	}
}

// tick fires up to batch due schedules. It returns how long it is until the next, or 0 if more may be due now.
func (t ticker) tick(ctx context.Context, batch int) (next time.Duration, err error) {
	if err := t.shard.CheckRoom(); err != nil {
		return 0, err // the occasions wait, and each schedule's missed decides later
	}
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
