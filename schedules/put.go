package schedules

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
)

// A change is made from a reading, and made again if the schedule has fired or changed meanwhile.
const maxTries = 20

// Put is a schedule as a user gives it. The plan has been checked, and has its defaults filled in.
type Put struct {
	Tenant, Name string
	Plan         job.Plan
	// Paused, if nil, stays as it is.
	Paused *bool
}

// Stored is what became of a Put.
type Stored struct {
	Schedule job.Schedule
	Created  bool
	Err      error
}

// Put makes or replaces schedules, no two of the same name, and answers for each in order.
func (s *Service) Put(ctx context.Context, puts []Put) ([]Stored, error) {
	return s.change(ctx, namesOf(puts), wishOf(puts))
}

// SetPaused pauses or resumes a schedule. Occasions during a pause never run.
func (s *Service) SetPaused(ctx context.Context, tenant, name string, paused bool) (job.Schedule, error) {
	names := []store.ScheduleName{{Tenant: tenant, Name: name}}
	results, err := s.change(ctx, names, func(_ int, old store.Schedule) (job.Plan, *bool, error) {
		plan, err := decodePlan(old)
		return plan, &paused, err
	})
	if err != nil {
		return job.Schedule{}, err
	}
	return results[0].Schedule, results[0].Err
}

// A wish says what one of several schedules should become, given what it is.
type wish func(i int, old store.Schedule) (plan job.Plan, paused *bool, err error)

func (s *Service) change(ctx context.Context, names []store.ScheduleName, want wish) ([]Stored, error) {
	results, parsed := make([]Stored, len(names)), rules{}
	var pending []int
	for i := range names {
		pending = append(pending, i)
	}
	for try := 0; len(pending) > 0; try++ {
		if try == maxTries {
			return nil, job.ErrUnavailable.Problem("", "schedule %q is being changed by others too", names[pending[0]].Name)
		}
		asked := make([]store.ScheduleName, len(pending))
		for k, i := range pending {
			asked[k] = names[i]
		}
		olds, err := s.store.Schedules(ctx, asked)
		if err != nil {
			return nil, err
		}
		var puts []store.SchedulePut
		var places []int
		for k, i := range pending {
			var put *store.SchedulePut
			if results[i], put = revise(parsed, i, olds[k], want); put != nil {
				puts, places = append(puts, *put), append(places, i)
			}
		}
		pending = nil
		for k, result := range s.store.PutSchedules(puts) {
			if errors.Is(result.Err, job.ErrUnavailable) {
				return nil, result.Err
			}
			if results[places[k]].Err = result.Err; result.Stale {
				pending = append(pending, places[k])
			}
		}
	}
	return results, nil
}

// revise returns a schedule as it will be, and what to store. That is nil if nothing changes, as on
// most deploys, which then cannot get in the way of a tick.
func revise(parsed rules, i int, old store.Schedule, want wish) (Stored, *store.SchedulePut) {
	plan, paused, err := want(i, old)
	if err != nil {
		return Stored{Err: err}, nil
	}
	plan.StartsAt.Time = plan.StartsAt.Add(time.Millisecond - 1).Truncate(time.Millisecond)
	plan.EndsAt.Time = plan.EndsAt.Truncate(time.Millisecond)
	s, created := old, old.Version == ""
	if s.Plan, err = encodePlan(plan); err != nil {
		return Stored{Err: err}, nil
	}
	if paused != nil {
		s.Paused = *paused
	}
	if created {
		s.CreatedAt = s.ReadAt
	} else if s.Paused == old.Paused && bytes.Equal(s.Plan, old.Plan) {
		return Stored{Schedule: show(s, plan)}, nil
	}
	o, err := parsed.occasionsOf(s, plan)
	if err != nil {
		return Stored{Err: err}, nil
	}
	if s.Next = (time.Time{}); !s.Paused {
		s.Next = o.after(resumeFrom(old, plan))
	}
	return Stored{Schedule: show(s, plan), Created: created}, &store.SchedulePut{Schedule: s, Owner: plan.Owner, Queue: plan.Job.Queue}
}

// resumeFrom returns the instant after which a changed schedule's occasions count: now, unless its
// rule is the same and an occasion is overdue.
func resumeFrom(old store.Schedule, plan job.Plan) time.Time {
	if !old.Next.IsZero() && !old.Next.After(old.ReadAt) {
		if before, err := decodePlan(old); err == nil && before.Rule == plan.Rule {
			return justBefore(old.Next)
		}
	}
	return old.ReadAt
}
