package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// workerRow is a worker in one shard.
type workerRow struct {
	Name string
	Row  layout.Worker
}

// Workers returns the workers seen in the last minute, by name.
func (s *Store) Workers(ctx context.Context) ([]job.WorkerStatus, error) {
	rows, err := s.readWorkers(ctx)
	// Each shard has its own row for a worker, and the latest counts.
	slices.SortFunc(rows, func(a, b workerRow) int {
		return cmp.Or(strings.Compare(a.Row.Title, b.Row.Title), strings.Compare(a.Name, b.Name), cmp.Compare(b.Row.Seen, a.Row.Seen))
	})
	workers := []job.WorkerStatus{}
	for i, found := range rows {
		row := found.Row
		if i > 0 && found.Name == rows[i-1].Name {
			if row.Slots == 0 { // each shard counts the leases that it gave out over HTTP
				workers[len(workers)-1].Running += row.Running
			}
			continue
		}
		w := job.WorkerStatus{
			Name: row.Title, Queues: slices.Sorted(strings.FieldsSeq(row.Queues)), Running: row.Running,
			LastSeen: job.Time{Time: codec.TimeOf(row.Seen)},
		}
		if row.Slots > 0 {
			w.Slots = &row.Slots
		}
		workers = append(workers, w)
	}
	return workers, err
}

func (s *Store) readWorkers(ctx context.Context) ([]workerRow, error) {
	var rows []workerRow
	for _, sh := range s.shards {
		for after := ""; ; after = rows[len(rows)-1].Name {
			var page []workerRow
			if err := sh.Run(ctx, "query/list_workers", &page, after, rowsPerScript); err != nil {
				return nil, err
			}
			rows = append(rows, page...)
			if len(page) < rowsPerScript {
				break
			}
		}
	}
	return rows, nil
}
