package bench

import (
	"context"
	"fmt"
	"time"
)

const (
	// Until the pace of loading is known, it is given firstAllowance and so much for each job or schedule.
	firstAllowance    = 300 * time.Millisecond
	jobAllowance      = 20 * time.Microsecond
	scheduleAllowance = 100 * time.Microsecond
	// settle separates the end of loading from the due instant.
	settle   = 500 * time.Millisecond
	maxLoads = 8
)

// spike makes every job due at one instant.
//
// That instant has to be chosen before loading and to fall after it. A load that
// overruns is run off unmeasured, and its pace sets the allowance for another.
func spike(ctx context.Context, r *rig) (Result, error) {
	if err := r.loadWaiting(ctx, r.cfg.Waiting); err != nil {
		return Result{}, err
	}
	each := jobAllowance
	if r.cfg.Schedules > 0 {
		each = scheduleAllowance
		if err := r.loadBystanders(ctx); err != nil {
			return Result{}, err
		}
	}
	allowance := firstAllowance + time.Duration(r.cfg.Jobs)*each
	for range maxLoads {
		res, needed, err := trySpike(ctx, r, allowance)
		if err != nil || needed <= allowance {
			return res, err
		}
		allowance = needed + needed/2
	}
	return Result{}, fmt.Errorf("loading overran the due instant %d times; the machine is too busy to measure", maxLoads)
}

// trySpike returns the time that loading needs, and a result if that is within the allowance.
func trySpike(ctx context.Context, r *rig, allowance time.Duration) (res Result, needed time.Duration, err error) {
	cfg, rec := r.cfg, r.newRecorder(r.cfg.Jobs)
	if err := r.startWorkers(ctx, rec); err != nil {
		return Result{}, 0, err
	}

	began := time.Now()
	deadline := began.Add(allowance)
	due := deadline.Add(settle).Truncate(time.Millisecond)
	var loaded int
	if cfg.Schedules > 0 {
		due = due.Add(time.Second).Truncate(time.Second)
		loaded, err = r.loadSchedules(ctx, deadline, due)
	} else {
		loaded, err = r.load(ctx, "loading", cfg.Jobs, deadline, func(b []byte, i int) []byte { return r.appendJob(b, i, due) })
	}
	if err != nil {
		return Result{}, 0, err
	}
	needed = time.Since(began)
	if loaded > 0 {
		needed = time.Duration(float64(needed) * (float64(cfg.Jobs) / float64(loaded)))
	}
	if needed > allowance {
		return Result{}, needed, r.runOff(ctx, rec, loaded, due)
	}

	res, err = r.measure(ctx, rec, due, r.patience())
	res.IdealSeconds = round(max(cfg.drainSeconds(), (cfg.Jitter+cfg.Work).Seconds()), 4)
	res.LoadSeconds = round(needed.Seconds(), 3)
	return res, needed, err
}

// drainSeconds is how long the slots need for all the jobs.
func (c Config) drainSeconds() float64 {
	return float64((c.Jobs+c.Workers-1)/c.Workers) * c.Work.Seconds()
}

// runOff lets the jobs of an abandoned load succeed without their work, and stops the workers.
func (r *rig) runOff(ctx context.Context, rec *recorder, loaded int, due time.Time) error {
	rec.abandoned.Store(true)
	if err := sleep(ctx, time.Until(due)); err != nil {
		return err
	}
	var succeeded int
	err := r.until(ctx, rec, func() (done bool, err error) {
		succeeded, err = r.succeeded(ctx)
		return succeeded >= loaded, err
	})
	if err != nil {
		return err
	}
	if succeeded < loaded {
		return fmt.Errorf("loading overran the due instant, and then only %d of its %d jobs succeeded", succeeded, loaded)
	}
	r.warmUps += succeeded
	return r.stopWorkers()
}
