package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
)

// Workers returns the workers seen in the last minute, by name.
func (s *Store) Workers(ctx context.Context) ([]job.WorkerStatus, error) {
	rows, err := s.readAll(ctx, "workers")
	// Each shard has its own row for a worker, and the latest counts.
	slices.SortFunc(rows, func(a, b reply) int {
		return cmp.Or(
			strings.Compare(a.at(1).text(), b.at(1).text()),
			strings.Compare(a.at(0).text(), b.at(0).text()),
			cmp.Compare(b.at(5).int(), a.at(5).int()))
	})
	workers := []job.WorkerStatus{}
	for i, row := range rows {
		slots, running := int(row.at(3).int()), int(row.at(4).int())
		if i == 0 || row.at(0).text() != rows[i-1].at(0).text() {
			workers = append(workers, job.WorkerStatus{
				Name: row.at(1).text(), Queues: slices.Sorted(strings.FieldsSeq(row.at(2).text())), Running: running,
				LastSeen: job.Time{Time: row.at(5).time()},
			})
			if slots > 0 {
				workers[len(workers)-1].Slots = &slots
			}
		} else if slots == 0 { // each shard counts the leases that it granted over HTTP
			workers[len(workers)-1].Running += running
		}
	}
	return workers, err
}
