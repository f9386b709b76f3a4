package search

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// Action is what Bulk does to each job.
type Action string

// The actions.
const (
	Replay Action = "replay"
	Cancel Action = "cancel"
	Purge  Action = "purge"
)

const (
	bulkBatch = 200         // jobs to a script
	bulkTime  = time.Second // after which a step ends
)

// Bulk is one step of an action on the jobs that match a filter, whose state suits it.
type Bulk struct {
	Action Action
	Filter Filter
	DryRun bool
	// Spread gives each replayed job a random wait of up to this long.
	Spread time.Duration
	Cursor string
	// Limit is the most jobs that the step takes.
	Limit int
}

// Bulk does a step, and returns how many jobs it took and the cursor of the next, if there is one.
//
// A replay goes oldest first, so that serial jobs keep their order. The others go newest first,
// so that cancelling a serial job does not let the next one start.
func (s Service) Bulk(ctx context.Context, b Bulk) (count int, next string, err error) {
	scans, err := s.scans(&b.Filter, b.Cursor, b.Action == Replay)
	if err != nil {
		return 0, "", err
	}
	until := time.Now().Add(bulkTime)
	for _, sc := range scans {
		for sc.hasMore() {
			if len(sc.found) == 0 {
				if err := sc.advance(ctx, scanSize); err != nil {
					return 0, "", err
				}
			}
			batch := sc.found[:min(len(sc.found), bulkBatch, b.Limit-count)]
			taken, err := b.apply(ctx, sc.shard, batch)
			if err != nil {
				return 0, "", err
			}
			count, sc.found = count+taken, sc.found[len(batch):]
			if count == b.Limit || time.Now().After(until) {
				return count, cursorOf(scans), nil
			}
		}
	}
	return count, "", nil
}

func (b *Bulk) apply(ctx context.Context, sh *store.Shard, batch []match) (int, error) {
	if b.DryRun || len(batch) == 0 {
		return len(batch), nil
	}
	var waits []any
	for i := 0; i < len(batch) && b.Spread > 0; i++ {
		waits = append(waits, rand.N(codec.Millis(b.Spread)))
	}
	args := []any{store.NewToken(), string(b.Action), string(b.Filter.State), codec.JoinIDs(matchIDs(batch)), len(waits)}
	var count int
	err := sh.RunConfirmed(ctx, "job/change_jobs", &count, append(args, waits...)...)
	return count, err
}
