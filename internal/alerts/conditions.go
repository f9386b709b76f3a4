package alerts

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/stats"
)

// conditions checks for the events that are not counted but hold for a while. Each check returns
// the zero message if its condition does not hold.
type conditions struct {
	store           *store.Store
	unattendedFor   time.Duration
	unattendedSince map[string]time.Time // by queue: when it was first seen without workers
}

func (c *conditions) failing(ctx context.Context) (message, error) {
	kinds, err := stats.New(c.store).Failing(ctx)
	if err != nil || len(kinds) == 0 {
		return message{}, err
	}
	top := kinds[0]
	msg := message{text: fmt.Sprintf("Jobs of kind %s are failing: %s of %s in the last five minutes.",
		codeSpan(top.Kind), formatCount(top.Failed), plural(top.Failed+top.Succeeded, "attempt"))}
	if len(kinds) > 1 {
		msg.text += fmt.Sprintf(" So are those of %s.", plural(int64(len(kinds)-1), "other kind"))
	}
	for _, kind := range kinds {
		msg.count += kind.Failed
	}
	return msg, nil
}

func (c *conditions) unattended(ctx context.Context) (message, error) {
	queues, err := c.withoutWorkers(ctx)
	previous := c.unattendedSince
	c.unattendedSince = map[string]time.Time{} // after an error too, since a worker may have come and gone unseen
	if err != nil {
		return message{}, err
	}
	due := map[string]int64{}
	for _, q := range queues {
		since, seen := previous[q.Name]
		if !seen {
			since = time.Now()
		}
		c.unattendedSince[q.Name] = since
		if time.Since(since) >= c.unattendedFor {
			due[q.Name] = q.Jobs.Due
		}
	}
	if len(due) == 0 {
		return message{}, nil
	}
	top, total := topAndTotal(due)
	text := fmt.Sprintf("Queue %s has %s and no worker.", codeSpan(top), plural(due[top], "due job"))
	if len(due) > 1 {
		text += fmt.Sprintf(" The same goes for %s in %s.", plural(total-due[top], "job"), plural(int64(len(due)-1), "other queue"))
	}
	return message{text, total}, nil
}

// withoutWorkers returns the queues that have due jobs, are not paused, and have no worker.
func (c *conditions) withoutWorkers(ctx context.Context) ([]job.QueueStatus, error) {
	queues, err := c.store.Queues(ctx)
	queues = slices.DeleteFunc(queues, func(q job.QueueStatus) bool { return q.Jobs.Due == 0 || q.Paused })
	if err != nil || len(queues) == 0 {
		return nil, err
	}
	workers, err := c.store.Workers(ctx)
	if err != nil {
		return nil, err
	}
	attended := map[string]bool{}
	for _, w := range workers {
		for _, name := range w.Queues {
			attended[name] = true
		}
	}
	return slices.DeleteFunc(queues, func(q job.QueueStatus) bool { return attended[q.Name] }), nil
}

func (c *conditions) filling(context.Context) (message, error) {
	health := c.store.Health()
	if !health.Filling() {
		return message{}, nil
	}
	percent := int64(100 * health.Memory)
	return message{fmt.Sprintf("Redis is using %d%% of its maxmemory. Finished jobs are now kept for only an hour, "+
		"and submits are refused from 90%%. Raise maxmemory, add workers or purge dead jobs.", percent), percent}, nil
}
