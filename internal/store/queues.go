package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
)

const (
	rowsPerScript = 200
	// recountTime bounds how long a read spends on bringing the counts of due jobs up to date.
	recountTime = 500 * time.Millisecond
)

// Recount brings a shard's counts of due jobs up to now, and with oldest the age of each queue's oldest.
// If that fails, as on a Redis that takes no writes, the counts are only stale.
func (sh *Shard) Recount(ctx context.Context, oldest bool) {
	ctx, cancel := context.WithTimeout(ctx, recountTime)
	defer cancel()
	for after, more := "", true; more; {
		var reply struct {
			More  bool
			After string
		}
		err := sh.Run(ctx, "query/recount_lanes", &reply, after, oldest)
		after, more = reply.After, reply.More && err == nil
	}
}

// Stats counts the jobs of every queue.
func (s *Store) Stats(ctx context.Context) (job.Stats, error) {
	rows, err := s.readQueues(ctx, "", rowsPerScript)
	var stats job.Stats
	for i := range rows {
		rows[i].addTo(&stats)
	}
	return stats, err
}

// Queues returns, by name, every queue that has a job, a setting or a worker with a free slot.
func (s *Store) Queues(ctx context.Context) ([]job.QueueStatus, error) {
	rows, err := s.readQueues(ctx, "", rowsPerScript)
	return mergeQueues(rows), err
}

// Queue returns a queue. One that has never been used has no jobs and no limits.
func (s *Store) Queue(ctx context.Context, name string) (job.QueueStatus, error) {
	rows, err := s.readQueues(ctx, name, 0)
	if err != nil {
		return job.QueueStatus{}, err
	}
	return mergeQueues(rows)[0], nil
}

// ChangeQueue changes a queue's settings on every node, and returns the queue.
func (s *Store) ChangeQueue(ctx context.Context, name string, c job.QueueChange) (job.QueueStatus, error) {
	if err := s.changeShared(ctx, name, job.TenantChange{Rate: c.Rate, Burst: c.Burst, Paused: c.Paused}); err != nil {
		return job.QueueStatus{}, err
	}
	return s.Queue(ctx, name)
}

// queueRow is a queue in one shard.
type queueRow struct {
	Name   string
	Row    layout.Queue
	DueFor int64
}

func (q *queueRow) addTo(stats *job.Stats) {
	addCounts(&stats.Jobs, q.Row.Counts, q.Row.Future)
	stats.OldestDueSeconds = max(stats.OldestDueSeconds, float64(q.DueFor)/1000)
}

func addCounts(sum *job.Counts, counts layout.Counts, future int64) {
	sum.Waiting += counts.Waiting
	sum.Due += counts.Waiting - future
	sum.Running += counts.Running
	sum.Succeeded += counts.Succeeded
	sum.Dead += counts.Dead
	sum.Cancelled += counts.Cancelled
	sum.Expired += counts.Expired
}

// readQueues returns each shard's rows of the queues after a name, read so many at a time, or with 0 of that queue.
func (s *Store) readQueues(ctx context.Context, name string, perScript int) ([]queueRow, error) {
	var rows []queueRow
	for _, sh := range s.shards {
		sh.Recount(ctx, true)
		for after := name; ; after = rows[len(rows)-1].Name {
			var page []queueRow
			if err := sh.Run(ctx, "query/list_queues", &page, after, perScript); err != nil {
				return nil, err
			}
			rows = append(rows, page...)
			if len(page) != perScript {
				break
			}
		}
	}
	return rows, nil
}

// mergeQueues adds up each queue's rows from the shards. The settings are those of the first.
func mergeQueues(rows []queueRow) []job.QueueStatus {
	slices.SortStableFunc(rows, func(a, b queueRow) int { return strings.Compare(a.Name, b.Name) })
	queues := []job.QueueStatus{}
	for i := range rows {
		if i == 0 || rows[i].Name != rows[i-1].Name {
			settings, _ := decodeSettings(rows[i].Row.Settings, layout.Settings{})
			queues = append(queues, job.QueueStatus{Name: rows[i].Name, Rate: settings.Rate, Burst: settings.Burst, Paused: settings.Paused})
		}
		rows[i].addTo(&queues[len(queues)-1].Stats)
	}
	return queues
}
