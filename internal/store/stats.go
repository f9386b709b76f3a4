package store

import (
	"context"

	"github.com/ninesharp/ninesharp/api/job"
)

// Stats counts the jobs of every queue.
func (s *Store) Stats(ctx context.Context) (job.Stats, error) {
	var stats job.Stats
	for _, sh := range s.shards {
		queues, err := sh.run(ctx, s.scripts.queues, 0)
		if err != nil {
			return job.Stats{}, err
		}
		for i := range queues.len() {
			addCounts(&stats.Jobs, queues.at(i))
			stats.OldestDueSeconds = max(stats.OldestDueSeconds, float64(queues.at(i).at(8).int())/1000)
		}
	}
	return stats, nil
}

// addCounts adds the counts that follow a row's name.
func addCounts(counts *job.Counts, row reply) {
	for i, count := range []*int64{
		&counts.Waiting, &counts.Due, &counts.Running, &counts.Succeeded, &counts.Dead, &counts.Cancelled, &counts.Expired,
	} {
		*count += row.at(1 + i).int()
	}
}
