package bench

import (
	"context"
	"fmt"
	"runtime/pprof"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	progressEvery = 100 * time.Millisecond
	countEvery    = 2 * time.Millisecond
	// metersAhead is how long before the due instant the CPU meters start, to keep their own cost out of it.
	metersAhead = 20 * time.Millisecond
)

// measure times the run from the due instant until Redis has recorded every job as
// succeeded, or until no job has got further for as long as patience. Then it stops the workers.
func (r *rig) measure(ctx context.Context, rec *recorder, due time.Time, patience time.Duration) (Result, error) {
	if err := sleep(ctx, time.Until(due)-metersAhead); err != nil {
		return Result{}, err
	}
	var succeeded int
	var ended time.Time
	before, after, err := r.metered(func() (err error) {
		succeeded, ended, err = r.await(ctx, rec, patience)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	// A second run of some job may have been on its way to a handler.
	if err := r.stopWorkers(); err != nil {
		return Result{}, fmt.Errorf("running a worker: %w", err)
	}

	counts, err := r.counts(ctx)
	if err != nil {
		return Result{}, err
	}

	res := r.describe()
	res.Jobs = len(rec.lateness)
	rec.tally(&res, succeeded)
	res.Lost += max(0, r.waiting-int(counts.Waiting))
	res.CPU = after.perJob(before, res.Completed)
	res.setTime(ended.Sub(due))
	res.Timeline = rec.timeline(due, ended.Sub(due))
	return res, nil
}

// measureFed is measure while jobs are submitted one by one.
func (r *rig) measureFed(ctx context.Context, rec *recorder, due time.Time, p pace, appendJob appender) (res Result, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return r.paced(ctx, p, func(ctx context.Context, c *caller, i int) error { return c.submit(ctx, i, appendJob) })
	})
	group.Go(func() (err error) {
		res, err = r.measure(ctx, rec, due, r.patience())
		return err
	})
	err = group.Wait()
	return res, err
}

// metered runs the timed part of a scenario between two readings of the CPU, and profiles it if asked.
func (r *rig) metered(timed func() error) (before, after cpuTimes, err error) {
	if r.cfg.CPUProfile != nil {
		if err := pprof.StartCPUProfile(r.cfg.CPUProfile); err != nil {
			return before, after, fmt.Errorf("starting the profile: %w", err)
		}
		defer pprof.StopCPUProfile()
	}
	if r.remote() {
		return before, after, timed()
	}
	before = readCPU(r.redis.PID)
	err = timed()
	return before, readCPU(r.redis.PID), err
}

// patience gives a job whose lease lapses the time to run again before it counts as lost.
func (r *rig) patience() time.Duration {
	return r.cfg.Work + r.cfg.Jitter + max(r.cfg.Lease, defaultLease)*3/2
}

// await returns how many jobs succeeded and when it stopped waiting. It asks Redis nothing while handlers are busy.
func (r *rig) await(ctx context.Context, rec *recorder, patience time.Duration) (succeeded int, ended time.Time, err error) {
	stall := stallWatch{patience: patience, moved: time.Now()}
	for handled := 0; handled < len(rec.lateness) && !stall.stalled(handled); {
		select {
		case <-ctx.Done():
			return 0, time.Time{}, context.Cause(ctx)
		case <-rec.allHandled:
		case <-time.After(progressEvery):
		}
		handled = int(rec.handled.Load())
		r.cfg.Progress("running", handled, len(rec.lateness))
	}
	for {
		if succeeded, err = r.succeeded(ctx); err != nil {
			return 0, time.Time{}, err
		}
		if succeeded >= len(rec.lateness) || stall.stalled(int(rec.handled.Load())+succeeded) {
			return succeeded, time.Now(), nil
		}
		if err := sleep(ctx, countEvery); err != nil {
			return 0, time.Time{}, err
		}
	}
}

// stallWatch notices a count that has stopped growing.
type stallWatch struct {
	patience time.Duration
	count    int
	moved    time.Time
}

func (s *stallWatch) stalled(count int) bool {
	if count > s.count {
		s.count, s.moved = count, time.Now()
	}
	return time.Since(s.moved) > s.patience
}
