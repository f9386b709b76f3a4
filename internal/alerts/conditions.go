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

// conditions looks for the events that are states of affairs.
type conditions struct {
	store    *store.Store
	patience time.Duration
	alone    map[string]time.Time // since when each queue has been seen unattended
}

func (c *conditions) failing(ctx context.Context) (finding, error) {
	kinds, err := stats.New(c.store).Failing(ctx)
	if err != nil || len(kinds) == 0 {
		return finding{}, err
	}
	top := kinds[0]
	found := finding{text: fmt.Sprintf("Jobs of kind %s are failing: %s of %s in the last five minutes.",
		literal(top.Kind), number(top.Failed), plural(top.Failed+top.Succeeded, "attempt"))}
	if len(kinds) > 1 {
		found.text += fmt.Sprintf(" So are those of %s.", plural(int64(len(kinds)-1), "other kind"))
	}
	for _, kind := range kinds {
		found.count += kind.Failed
	}
	return found, nil
}

func (c *conditions) unattended(ctx context.Context) (finding, error) {
	queues, err := c.withoutWorkers(ctx)
	alone, due := map[string]time.Time{}, map[string]int64{}
	for _, q := range queues {
		since, seen := c.alone[q.Name]
		if !seen {
			since = time.Now()
		}
		if alone[q.Name] = since; time.Since(since) >= c.patience {
			due[q.Name] = q.Jobs.Due
		}
	}
	if c.alone = alone; len(due) == 0 {
		return finding{}, err
	}
	top, total := rank(due)
	text := fmt.Sprintf("Queue %s has %s and no worker.", literal(top), plural(due[top], "due job"))
	if len(due) > 1 {
		text += fmt.Sprintf(" The same goes for %s in %s.", plural(total-due[top], "job"), plural(int64(len(due)-1), "other queue"))
	}
	return finding{text, total}, nil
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

func (c *conditions) filling(context.Context) (finding, error) {
	health := c.store.Health()
	if !health.Filling() {
		return finding{}, nil
	}
	percent := int64(100 * health.Memory)
	return finding{fmt.Sprintf("Redis is using %d%% of its maxmemory. Finished jobs are now kept for only an hour, "+
		"and submits are refused from 90%%. Raise maxmemory, add workers or purge dead jobs.", percent), percent}, nil
}
