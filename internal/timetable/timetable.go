// Package timetable joins the rule for occasions to the store: it works out what a schedule's next
// occasion is when it is put, and which jobs it makes when it is due. Its only clock is Redis's.
package timetable

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/plainjson"
	"github.com/ninesharp/ninesharp/internal/store"
)

// Timetable is what users may do with schedules.
type Timetable struct{ store *store.Store }

// New returns the timetable of a store.
func New(s *store.Store) *Timetable { return &Timetable{s} }

// Get returns a schedule.
func (t *Timetable) Get(ctx context.Context, tenant, name string) (job.Schedule, error) {
	stored, plan, err := t.read(ctx, tenant, name)
	return show(stored, plan), err
}

// Delete deletes a schedule, and leaves the jobs that it has made.
func (t *Timetable) Delete(ctx context.Context, tenant, name string) error {
	return t.store.DeleteSchedule(ctx, store.ScheduleName{Tenant: tenant, Name: name})
}

// List returns a page of schedules. It may be short while next is not empty.
func (t *Timetable) List(ctx context.Context, filter store.ScheduleFilter) (schedules []job.Schedule, next string, err error) {
	page, next, err := t.store.ListSchedules(ctx, filter)
	schedules = make([]job.Schedule, len(page))
	for i, stored := range page {
		plan, err := decodePlan(stored)
		if err != nil {
			return nil, "", err
		}
		schedules[i] = show(stored, plan)
	}
	return schedules, next, err
}

func (t *Timetable) read(ctx context.Context, tenant, name string) (store.Schedule, job.Plan, error) {
	found, err := t.store.Schedules(ctx, []store.ScheduleName{{Tenant: tenant, Name: name}})
	if err != nil {
		return store.Schedule{}, job.Plan{}, err
	}
	plan, err := decodePlan(found[0])
	return found[0], plan, err
}

func show(stored store.Schedule, plan job.Plan) job.Schedule {
	s := job.Schedule{
		Name: stored.Name, Tenant: stored.Tenant, Plan: plan, Paused: stored.Paused, Skipped: stored.Skipped,
		CreatedAt: job.Time{Time: stored.CreatedAt}, NextRunAt: job.Time{Time: stored.Next}, LastRunAt: job.Time{Time: stored.LastRunAt},
	}
	if stored.LastJob != 0 {
		s.LastJob = &stored.LastJob
	}
	return s
}

// A plan is stored as its JSON in the API, so that is part of the format.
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
