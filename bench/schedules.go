package bench

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

// loadIdleSchedules puts the schedules that are no part of the spike. They fall due 2 to 22 hours from now.
func (r *run) loadIdleSchedules(ctx context.Context) error {
	now := time.Now()
	_, err := r.putSchedules(ctx, "other schedules", r.cfg.Schedules-r.cfg.Jobs, time.Time{}, func(i int) job.ScheduleSpec {
		spread := (time.Duration(i) * time.Second) % (20 * time.Hour)
		return r.daily(r.cfg.Jobs+i, now.Add(2*time.Hour+spread))
	})
	return err
}

// loadSchedules puts a schedule for each job of the spike.
func (r *run) loadSchedules(ctx context.Context, deadline, due time.Time) (int, error) {
	return r.putSchedules(ctx, "loading", r.cfg.Jobs, deadline, func(i int) job.ScheduleSpec { return r.daily(i, due) })
}

// daily returns a schedule that makes the job with this index every day at the second of due.
func (r *run) daily(index int, due time.Time) job.ScheduleSpec {
	hour, minute, second := due.UTC().Clock()
	spec := r.spec(index, due)
	spec.RunAt = nil
	return job.ScheduleSpec{
		Name:   "bench-" + strconv.Itoa(index),
		Cron:   fmt.Sprintf("%d %d %d * * *", second, minute, hour),
		Missed: job.MissedAll,
		Job:    spec,
	}
}

func (r *run) putSchedules(ctx context.Context, stage string, total int, deadline time.Time, spec func(index int) job.ScheduleSpec) (int, error) {
	return r.inBatches(ctx, stage, total, deadline, func(ctx context.Context, loader, first, count int) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		// As in caller.post, a request that is under way when ctx ends is still finished.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
		defer cancel()
		specs := make([]job.ScheduleSpec, count)
		for i := range specs {
			specs[i] = spec(first + i)
		}
		results, err := r.clients[loader%len(r.clients)].PutSchedules(ctx, specs)
		for _, result := range results {
			err = cmp.Or(err, result.Err)
		}
		if err != nil {
			return fmt.Errorf("putting schedules: %w", err)
		}
		return nil
	})
}

func (r *run) hasSchedules(ctx context.Context, tenant string) (bool, error) {
	for _, err := range r.clients[0].Schedules(ctx, client.ScheduleFilter{Tenant: tenant}) {
		return err == nil, err
	}
	return false, nil
}
