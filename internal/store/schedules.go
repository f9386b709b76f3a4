package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// ScheduleName names a schedule.
type ScheduleName struct{ Tenant, Name string }

func (n ScheduleName) row() string { return n.Tenant + joint + n.Name }

// Schedule is a schedule's state, and its plan as bytes that the store does not read.
type Schedule struct {
	ScheduleName
	// Version is empty if there is no such schedule.
	Version string
	Plan    []byte
	Paused  bool
	// Next is zero if it has no next occasion.
	Next, CreatedAt, LastRunAt time.Time
	LastJob, Skipped           int64
	// ReadAt is when it was so, by Redis's clock.
	ReadAt time.Time
}

func decodeSchedules(rows reply, now time.Time) []Schedule {
	schedules := make([]Schedule, rows.len())
	for i := range schedules {
		row := rows.at(i)
		tenant, name, _ := strings.Cut(row.at(0).text(), joint)
		schedules[i] = Schedule{
			ScheduleName: ScheduleName{tenant, name}, Version: row.at(1).text(), Plan: []byte(row.at(2).text()),
			Next: row.at(3).time(), Paused: row.at(4).int() == 1, CreatedAt: row.at(5).time(), LastRunAt: row.at(6).time(),
			LastJob: parseNumber(row.at(7).text()), Skipped: row.at(8).int(), ReadAt: now,
		}
	}
	return schedules
}

// Schedules returns the schedule of each name, in order.
func (s *Store) Schedules(ctx context.Context, names []ScheduleName) ([]Schedule, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	schedules := make([]Schedule, len(names))
	route := func(n ScheduleName) *gatherer[ScheduleName, Schedule] {
		return &s.shardOfTenant(n.Tenant).scheduleReads
	}
	for i, item := range gather(names, route) {
		if item.err != nil {
			return nil, item.err
		}
		schedules[i] = item.out
	}
	return schedules, nil
}

func (sh *Shard) readSchedules(ctx context.Context, names []ScheduleName) ([]Schedule, error) {
	var schedules []Schedule
	for len(schedules) < len(names) { // a reply holds as many as fit
		args := []any{len(names) - len(schedules)}
		for _, name := range names[len(schedules):] {
			args = append(args, name.row())
		}
		answer, err := sh.read(ctx, "getschedules", args...)
		if err != nil {
			return nil, err
		}
		schedules = append(schedules, decodeSchedules(answer.at(1), answer.at(0).time())...)
	}
	return schedules, nil
}

// SchedulePut is a schedule to store, if its Version is still the one in Redis.
type SchedulePut struct {
	Schedule
	Owner, Queue string
}

// PutResult is what became of a SchedulePut. Stale means that it must be read and put again.
type PutResult struct {
	Stale bool
	Err   error
}

// PutSchedules stores schedules' plans, pauses and next occasions, and answers for each in order.
func (s *Store) PutSchedules(puts []SchedulePut) []PutResult {
	results := make([]PutResult, len(puts))
	route := func(p SchedulePut) *gatherer[SchedulePut, PutResult] { return &s.shardOfTenant(p.Tenant).schedulePuts }
	for i, item := range gather(puts, route) {
		if results[i] = item.out; item.err != nil {
			results[i].Err = item.err
		}
	}
	return results
}

func (sh *Shard) putSchedules(ctx context.Context, puts []SchedulePut) ([]PutResult, error) {
	args := append(make([]any, 0, 2+8*len(puts)), newToken(), len(puts))
	for _, p := range puts {
		args = append(args, p.row(), p.Version, p.Plan, p.Owner, p.Queue, p.Paused, spellTime(p.CreatedAt), spellTime(p.Next))
	}
	letters, err := sh.run(ctx, "putschedules", args...)
	results := make([]PutResult, len(puts))
	for i, letter := range letters.text() {
		if results[i].Stale = letter == 's'; letter == 'q' {
			results[i].Err = tooManyQueues(puts[i].Queue)
		}
	}
	return results, err
}

// DeleteSchedule deletes a schedule, and leaves the jobs that it has made.
func (s *Store) DeleteSchedule(ctx context.Context, name ScheduleName) error {
	answer, err := s.shardOfTenant(name.Tenant).run(ctx, "deleteschedule", newToken(), name.row())
	if answer.text() == "missing" {
		return name.NotFound()
	}
	return err
}

// NotFound returns the refusal for a schedule that does not exist.
func (n ScheduleName) NotFound() error {
	return job.ErrNotFound.Problem("", "tenant %q has no schedule %q", n.Tenant, n.Name)
}

// ScheduleFilter chooses a page of schedules. Empty fields match all.
type ScheduleFilter struct {
	Tenant, Owner string
	// After is the next of the page before.
	After string
	Limit int
}

// ListSchedules returns a page, by tenant and name. It may be short while next is not empty.
func (s *Store) ListSchedules(ctx context.Context, filter ScheduleFilter) (page []Schedule, next string, err error) {
	shards, from, to := s.shards, "("+filter.After, "+"
	if filter.Tenant != "" {
		shards, from, to = []*Shard{s.shardOfTenant(filter.Tenant)}, "("+max(filter.After, filter.Tenant+joint), "("+filter.Tenant+" "
	}
	for _, sh := range shards {
		answer, err := sh.read(ctx, "listschedules", from, to, filter.Owner, filter.Limit)
		if err != nil {
			return nil, "", err
		}
		page = append(page, decodeSchedules(answer.at(1), time.Time{})...)
		if last := answer.at(0).text(); last != "" && (next == "" || last < next) {
			next = last
		}
	}
	// The page ends where the first shard stopped looking.
	page = slices.DeleteFunc(page, func(s Schedule) bool { return next != "" && s.row() > next })
	slices.SortFunc(page, func(a, b Schedule) int { return strings.Compare(a.row(), b.row()) })
	if len(page) > filter.Limit {
		page, next = page[:filter.Limit], page[filter.Limit-1].row()
	}
	return page, next, nil
}
