package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/history"
)

// readFinals stops the workers, and records every job that anyone heard of. The counts show up any other.
func (r *run) readFinals(ctx context.Context) error {
	for _, w := range r.workers {
		w.kill()
	}
	counts, err := r.counts(ctx)
	if err != nil {
		return err
	}
	r.record.Record(history.Event{Counts: &counts})
	h, err := history.Load(ctx, r.dir)
	if err != nil {
		return err
	}
	known := map[int64]bool{}
	for _, s := range h.Submits {
		known[s.Job] = true
	}
	for _, run := range h.Runs {
		known[run.Job] = true
	}
	delete(known, 0)
	ids := slices.Collect(maps.Keys(known))
	var next atomic.Int64
	readers, ctx := errgroup.WithContext(ctx)
	for i := range 24 {
		readers.Go(func() error {
			for at := int(next.Add(1)); at <= len(ids); at = int(next.Add(1)) {
				j, err := pick(r.nodes, i).client.Get(ctx, ids[at-1])
				if err == nil {
					r.record.Record(final(&j))
				} else if !errors.Is(err, job.ErrNotFound) {
					return err
				}
			}
			return nil
		})
	}
	r.follow(ctx, "reading", &next, len(ids))
	return readers.Wait()
}

func final(j *job.Job) history.Event {
	f := &history.Final{
		Job: j.ID, State: j.State, Tenant: j.Tenant, Queue: j.Queue, Key: j.Key, Sum: history.SumOf(j.Payload), Schedule: j.Schedule,
		Created: history.At(j.CreatedAt.Time), Finished: history.At(j.FinishedAt.Time), Exhausted: j.Attempts >= j.MaxAttempts,
	}
	if j.Schedule != "" {
		f.Occasion = history.At(j.ScheduledFor.Time)
	}
	_ = json.Unmarshal(j.Result, &f.Winner) // a success with no winner is a breach
	return history.Event{Final: f}
}
