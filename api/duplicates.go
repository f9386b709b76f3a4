package api

import (
	"context"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/budget"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// duplicates reads the existing jobs that a request's submits were answered with. It holds only
// one reply of Redis at a time, since a small request can name a thousand large jobs.
type duplicates struct {
	store *store.Store
	ids   []int64 // still to be read, in order
	views map[int64]codec.View
}

func (s *server) duplicatesOf(outcomes []store.Submitted) *duplicates {
	d := &duplicates{store: s.store}
	for _, outcome := range outcomes {
		if outcome.Duplicate && outcome.Err == nil {
			d.ids = append(d.ids, outcome.ID)
		}
	}
	return d
}

// next returns the job of the next outcome that is a duplicate.
func (d *duplicates) next(ctx context.Context) (job.Job, error) {
	ids := d.ids
	d.ids = d.ids[1:]
	if _, isRead := d.views[ids[0]]; !isRead {
		d.views = map[int64]codec.View{}
		budget.From(ctx).Release()
		if err := d.store.ReadViews(ctx, ids, d.views); err != nil {
			return job.Job{}, err
		}
	}
	view := d.views[ids[0]]
	if view.ID == "" {
		return job.Job{}, job.ErrUnavailable.Problem("", "the key's job was trimmed just now; a repeat of the request makes a new one")
	}
	stored, err := view.Decode()
	stored.Job.Duplicate = true
	return withErrorList(stored.Job), err
}
