package chaos

import (
	"context"
	"errors"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/bench/chaos/internal/checker"
)

const (
	scheduleCount  = 3
	scheduleTenant = "schedules"
)

// putSchedule adds a schedule that must make a job for every second, even those that fall in an outage.
func (r *run) putSchedule(ctx context.Context, name string) error {
	spec := job.ScheduleSpec{
		Name: name, Tenant: scheduleTenant, Cron: "* * * * * *", Missed: job.MissedAll,
		Job: job.Spec{Kind: quickKind, Payload: payload(r.lastPayload.Add(1))},
	}
	return r.caller.repeat(ctx, "a schedule to be put", func(ctx context.Context, node *client.Client) error {
		put, err := node.PutSchedule(ctx, spec)
		if err != nil {
			return err
		}
		r.schedules = append(r.schedules, &checker.Schedule{
			Name: name, Sum: checker.SumOf(spec.Job.Payload), First: checker.At(put.NextRunAt.Time), Every: time.Second,
		})
		return nil
	})
}

// endSchedule lets a schedule catch up with the present, and deletes it.
func (r *run) endSchedule(ctx context.Context, s *checker.Schedule) error {
	s.Last = checker.At(time.Now().Truncate(s.Every))
	r.history.Record(checker.Event{Schedule: s})
	return r.caller.repeat(ctx, "schedule "+s.Name+" to catch up", func(ctx context.Context, node *client.Client) error {
		got, err := node.Schedule(ctx, scheduleTenant, s.Name)
		switch {
		case errors.Is(err, job.ErrNotFound):
			// An earlier try deleted it. If it was lost instead, the checker finds occasions without jobs.
			return nil
		case err != nil:
			return err
		case checker.At(got.NextRunAt.Time) <= s.Last:
			return errors.New("it has an overdue occasion")
		}
		return node.DeleteSchedule(ctx, scheduleTenant, s.Name)
	})
}
