package bench

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

// loadBystanders puts the schedules that only exist: they fall due 2 to 22 hours from now.
func (r *rig) loadBystanders(ctx context.Context) error {
	now := time.Now()
	_, err := r.putSchedules(ctx, "other schedules", r.cfg.Schedules-r.cfg.Jobs, time.Time{}, func(i int) job.ScheduleSpec {
		return r.daily(r.cfg.Jobs+i, now.Add(2*time.Hour+time.Duration(i%72_000)*time.Second))
	})
	return err
}

// loadSchedules puts a schedule for each job of the spike.
func (r *rig) loadSchedules(ctx context.Context, deadline, due time.Time) (int, error) {
	return r.putSchedules(ctx, "loading", r.cfg.Jobs, deadline, func(i int) job.ScheduleSpec { return r.daily(i, due) })
}

// daily returns a schedule that makes the job with this index every day at the second of due.
func (r *rig) daily(index int, due time.Time) job.ScheduleSpec {
	hour, minute, second := due.UTC().Clock()
	spec := r.spec(index, due)
	spec.RunAt = nil
	return job.ScheduleSpec{
		Name: "bench-" + strconv.Itoa(index), Cron: fmt.Sprintf("%d %d %d * * *", second, minute, hour),
		Missed: job.MissedAll, Job: spec,
	}
}

func (r *rig) putSchedules(ctx context.Context, stage string, total int, deadline time.Time, spec func(index int) job.ScheduleSpec) (int, error) {
	return r.inBatches(ctx, stage, total, deadline, func(ctx context.Context, loader, first, count int) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		// A request under way outlasts ctx, as a caller's does.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerWithin)
		defer cancel()
		specs := make([]job.ScheduleSpec, count)
		for i := range specs {
			specs[i] = spec(first + i)
		}
		results, err := r.clients[loader%len(r.clients)].PutSchedules(ctx, specs)
		for i := 0; err == nil && i < len(results); i++ {
			err = results[i].Err
		}
		if err != nil {
			return fmt.Errorf("putting schedules: %w", err)
		}
		return nil
	})
}

func (r *rig) hasSchedules(ctx context.Context, tenant string) (bool, error) {
	for _, err := range r.clients[0].Schedules(ctx, client.ScheduleFilter{Tenant: tenant}) {
		return err == nil, err
	}
	return false, nil
}
