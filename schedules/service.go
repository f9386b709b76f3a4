package schedules

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/plainjson"
	"github.com/ninesharp/ninesharp/internal/store"
)

// Service creates, reads, changes and triggers schedules.
type Service struct{ store *store.Store }

// NewService returns the schedule service of a store.
func NewService(s *store.Store) *Service { return &Service{s} }

// Get returns a schedule.
func (s *Service) Get(ctx context.Context, tenant, name string) (job.Schedule, error) {
	stored, plan, err := s.read(ctx, tenant, name)
	return toSchedule(stored, plan), err
}

// Delete deletes a schedule, and leaves the jobs that it has made.
func (s *Service) Delete(ctx context.Context, tenant, name string) error {
	return s.store.DeleteSchedule(ctx, store.ScheduleName{Tenant: tenant, Name: name})
}

// List returns a page of schedules. It may be short while next is not empty.
func (s *Service) List(ctx context.Context, filter store.ScheduleFilter) (schedules []job.Schedule, next string, err error) {
	page, next, err := s.store.ListSchedules(ctx, filter)
	if err != nil {
		return nil, "", err
	}
	schedules = make([]job.Schedule, len(page))
	for i, stored := range page {
		plan, err := decodePlan(stored)
		if err != nil {
			return nil, "", err
		}
		schedules[i] = toSchedule(stored, plan)
	}
	return schedules, next, nil
}

func (s *Service) read(ctx context.Context, tenant, name string) (store.Schedule, job.Plan, error) {
	found, err := s.store.Schedules(ctx, []store.ScheduleName{{Tenant: tenant, Name: name}})
	if err != nil {
		return store.Schedule{}, job.Plan{}, err
	}
	plan, err := decodePlan(found[0])
	return found[0], plan, err
}

// toSchedule returns a stored schedule as the API shows it.
func toSchedule(stored store.Schedule, plan job.Plan) job.Schedule {
	s := job.Schedule{
		Name:      stored.Name,
		Tenant:    stored.Tenant,
		Plan:      plan,
		Paused:    stored.Paused,
		Skipped:   stored.Skipped,
		CreatedAt: job.Time{Time: stored.CreatedAt},
		NextRunAt: job.Time{Time: stored.Next},
		LastRunAt: job.Time{Time: stored.LastRunAt},
	}
	if stored.LastJob != 0 {
		s.LastJob = &stored.LastJob
	}
	return s
}

// encodePlan uses the API's JSON, so job.Plan's JSON is part of the stored format.
func encodePlan(plan job.Plan) ([]byte, error) { return plainjson.Marshal(plan) }

func decodePlan(stored store.Schedule) (job.Plan, error) {
	var plan job.Plan
	if stored.Version == "" {
		return plan, stored.NotFound()
	}
	if err := json.Unmarshal(stored.Plan, &plan); err != nil {
		return plan, fmt.Errorf("read schedule %q of tenant %q: %w", stored.Name, stored.Tenant, err)
	}
	return plan, nil
}
