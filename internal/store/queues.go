package store

import (
	"context"
	"slices"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// Stats counts the jobs of every queue.
func (s *Store) Stats(ctx context.Context) (job.Stats, error) {
	rows, err := s.readAll(ctx, "query/list_queues", 0)
	var stats job.Stats
	for _, row := range rows {
		addStats(&stats, row)
	}
	return stats, err
}

func addStats(stats *job.Stats, queue codec.Reply) {
	addCounts(&stats.Jobs, queue)
	stats.OldestDueSeconds = max(stats.OldestDueSeconds, float64(queue.At(8).Int())/1000)
}

// Queues returns, by name, every queue that has a job, a setting or a worker with a free slot.
func (s *Store) Queues(ctx context.Context) ([]job.QueueStatus, error) {
	rows, err := s.readAll(ctx, "query/list_queues", 0)
	return mergeQueues(rows), err
}

// Queue returns a queue. One that has never been used has no jobs and no limits.
func (s *Store) Queue(ctx context.Context, name string) (job.QueueStatus, error) {
	rows, err := s.readAll(ctx, "query/list_queues", 1, name)
	if err != nil {
		return job.QueueStatus{}, err
	}
	return mergeQueues(rows)[0], nil
}

// ChangeQueue changes a queue's settings on every node, and returns the queue.
func (s *Store) ChangeQueue(ctx context.Context, name string, c job.QueueChange) (job.QueueStatus, error) {
	err := configure(ctx, s.shards, "limit/set_queue", name, codec.Change("rate", c.Rate), codec.Change("burst", c.Burst), codec.Change("paused", c.Paused))
	if err != nil {
		return job.QueueStatus{}, err
	}
	return s.Queue(ctx, name)
}

// mergeQueues adds up each queue's rows from the shards.
func mergeQueues(rows []codec.Reply) []job.QueueStatus {
	slices.SortStableFunc(rows, func(a, b codec.Reply) int { return strings.Compare(a.At(0).Text(), b.At(0).Text()) })
	queues := []job.QueueStatus{}
	for _, row := range rows {
		if name := row.At(0).Text(); len(queues) == 0 || queues[len(queues)-1].Name != name {
			queues = append(queues, job.QueueStatus{
				Name: name, Rate: optionalRate(row.At(9)), Burst: max(1, int(row.At(10).Int())), Paused: row.At(11).Int() == 1,
			})
		}
		addStats(&queues[len(queues)-1].Stats, row)
	}
	return queues
}
