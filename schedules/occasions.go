package schedules

import (
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cron"
	"github.com/ninesharp/ninesharp/internal/store"
)

// occasions is a schedule ready to be asked when it fires and what it makes.
type occasions struct {
	store.ScheduleName
	job.Plan
	rule      *cron.Rule
	createdAt time.Time
}

// rules remembers parsed rules, since many schedules share one.
type rules map[job.Rule]*cron.Rule

func (r rules) occasionsOf(stored store.Schedule, plan job.Plan) (occasions, error) {
	if r[plan.Rule] == nil {
		rule, err := cron.Parse(plan.Rule)
		if err != nil {
			return occasions{}, err
		}
		r[plan.Rule] = rule
	}
	return occasions{stored.ScheduleName, plan, r[plan.Rule], stored.CreatedAt}, nil
}

// after returns the first occasion after an instant and within the bounds, or zero.
func (o *occasions) after(t time.Time) time.Time {
	anchor := o.createdAt
	if !o.StartsAt.IsZero() {
		if anchor = o.StartsAt.Time; t.Before(anchor) {
			t = justBefore(anchor)
		}
	}
	next, ok := o.rule.Next(t, anchor)
	if !ok || !o.EndsAt.IsZero() && next.After(o.EndsAt.Time) {
		return time.Time{}
	}
	return next
}

func justBefore(t time.Time) time.Time { return t.Add(-time.Nanosecond) }

// job returns the job of an occasion, or with none a job for now.
func (o *occasions) job(occasion time.Time) store.Submission {
	t := &o.Job
	s := store.Submission{
		Kind: t.Kind, Tenant: o.Tenant, Queue: t.Queue, Priority: t.Priority, Payload: t.Payload, Labels: t.Labels,
		Run: store.When{At: occasion}, Jitter: time.Duration(t.Jitter),
		MaxAttempts: t.MaxAttempts, Backoff: t.Backoff, Timeout: time.Duration(t.Timeout),
		Schedule: o.Name, Occasion: occasion, AfterSchedule: o.Overlap == job.OverlapWait,
	}
	if t.ExpiresAfter != nil {
		s.Expiry = &store.When{After: time.Duration(*t.ExpiresAfter)}
	} else if o.Missed == job.MissedSkip {
		s.Expiry = &store.When{After: time.Duration(o.Grace)}
	}
	return s
}
