package schedules

import (
	"context"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
)

// Draft is what a Put would come to.
type Draft struct {
	Stored
	// Current is the schedule as it is now, or nil if there is none.
	Current *job.Schedule
}

// Draft answers as Put would, and stores nothing.
func (s *Service) Draft(ctx context.Context, puts []Put) ([]Draft, error) {
	olds, err := s.store.Schedules(ctx, namesOf(puts))
	if err != nil {
		return nil, err
	}
	drafts, parsed := make([]Draft, len(puts)), rules{}
	for i, old := range olds {
		drafts[i].Stored, _ = revise(parsed, i, old, wishOf(puts))
		if plan, err := decodePlan(old); err == nil {
			drafts[i].Current = new(show(old, plan))
		}
	}
	return drafts, nil
}

func namesOf(puts []Put) []store.ScheduleName {
	names := make([]store.ScheduleName, len(puts))
	for i, put := range puts {
		names[i] = store.ScheduleName{Tenant: put.Tenant, Name: put.Name}
	}
	return names
}

func wishOf(puts []Put) wish {
	return func(i int, _ store.Schedule) (job.Plan, *bool, error) { return puts[i].Plan, puts[i].Paused, nil }
}
