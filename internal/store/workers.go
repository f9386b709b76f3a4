package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// Workers returns the workers seen in the last minute, by name.
func (s *Store) Workers(ctx context.Context) ([]job.WorkerStatus, error) {
	rows, err := s.readAll(ctx, "query/list_workers")
	// Each shard has its own row for a worker, and the latest counts.
	slices.SortFunc(rows, func(a, b codec.Reply) int {
		return cmp.Or(
			strings.Compare(a.At(1).Text(), b.At(1).Text()),
			strings.Compare(a.At(0).Text(), b.At(0).Text()),
			cmp.Compare(b.At(5).Int(), a.At(5).Int()))
	})
	workers := []job.WorkerStatus{}
	for i, row := range rows {
		slots, running := int(row.At(3).Int()), int(row.At(4).Int())
		if i == 0 || row.At(0).Text() != rows[i-1].At(0).Text() {
			workers = append(workers, job.WorkerStatus{
				Name: row.At(1).Text(), Queues: slices.Sorted(strings.FieldsSeq(row.At(2).Text())), Running: running,
				LastSeen: job.Time{Time: row.At(5).Time()},
			})
			if slots > 0 {
				workers[len(workers)-1].Slots = &slots
			}
		} else if slots == 0 { // each shard counts the leases that it gave out over HTTP
			workers[len(workers)-1].Running += running
		}
	}
	return workers, err
}
