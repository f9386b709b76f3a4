package store

import (
	"context"
	"math/rand/v2"
	"time"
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
func (s *Store) Bulk(ctx context.Context, b Bulk) (count int, next string, err error) {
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
			taken, err := sc.shard.apply(ctx, &b, batch)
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

func (sh *Shard) apply(ctx context.Context, b *Bulk, batch []match) (int, error) {
	if b.DryRun || len(batch) == 0 {
		return len(batch), nil
	}
	var waits []any
	for i := 0; i < len(batch) && b.Spread > 0; i++ {
		waits = append(waits, rand.N(millis(b.Spread)))
	}
	args := []any{newToken(), string(b.Action), string(b.Filter.State), joinNumbers(matchIDs(batch)), len(waits)}
	count, err := sh.run(ctx, "bulk", append(args, waits...)...)
	return int(count.int()), err
}
