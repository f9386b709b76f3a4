package chaos

import (
	"context"
	"encoding/json"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/bench/chaos/checker"
)

// readFinals stops the workers, and records the store's counts and every job in it.
func (r *run) readFinals(ctx context.Context) error {
	for _, w := range r.workers {
		w.kill()
	}
	counts, err := r.counts(ctx)
	if err != nil {
		return err
	}
	r.record.Record(checker.Event{Counts: &counts})
	total := int(counts.Waiting + counts.Running + counts.Succeeded + counts.Dead + counts.Cancelled + counts.Expired)
	for read, cursor := 0, ""; ; {
		var page client.Page[job.Job]
		err := await(ctx, "a page of jobs", func() (err error) {
			page, err = r.nodes[0].client.JobPage(ctx, job.Filter{}, cursor, job.MaxBatch)
			return err
		})
		events := make([]checker.Event, len(page.Items))
		for i := range events {
			events[i] = final(&page.Items[i])
		}
		r.record.Record(events...)
		if read, cursor = read+len(events), page.Next; err != nil || cursor == "" {
			return err
		}
		r.Progress("reading", min(read, total), total)
	}
}

func final(j *job.Job) checker.Event {
	f := &checker.Final{
		Job: j.ID, State: j.State, Tenant: j.Tenant, Queue: j.Queue, Key: j.Key, Sum: checker.SumOf(j.Payload), Schedule: j.Schedule,
		Created: checker.At(j.CreatedAt.Time), Finished: checker.At(j.FinishedAt.Time), Exhausted: j.Attempts >= j.MaxAttempts,
	}
	if j.Schedule != "" {
		f.Occasion = checker.At(j.ScheduledFor.Time)
	}
	_ = json.Unmarshal(j.Result, &f.Winner) // a success with no winner is a breach
	return checker.Event{Final: f}
}
