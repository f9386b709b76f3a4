package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

const (
	// firstAllowance is the time given to loading before its pace is known.
	firstAllowance = 500 * time.Millisecond
	// settle separates the end of loading from the due instant.
	settle   = 500 * time.Millisecond
	maxLoads = 8
)

// spike makes every job due at one instant.
//
// That instant has to be chosen before loading and to fall after it. A load that
// overruns is abandoned, and its pace sets the allowance for another on a fresh rig.
func spike(ctx context.Context, cfg Config) (Result, error) {
	allowance := firstAllowance
	for range maxLoads {
		var res Result
		var needed time.Duration
		err := withRig(ctx, cfg, func(r *rig) (err error) {
			res, needed, err = trySpike(ctx, r, allowance)
			return err
		})
		if err != nil || needed <= allowance {
			return res, err
		}
		allowance = needed + needed/4
	}
	return Result{}, fmt.Errorf("loading overran the due instant %d times; the machine is too busy to measure", maxLoads)
}

// trySpike returns the time that loading needs, and a result if that is within the allowance.
func trySpike(ctx context.Context, r *rig, allowance time.Duration) (res Result, needed time.Duration, err error) {
	cfg, rec := r.cfg, newRecorder(r.cfg.Jobs)
	if err := r.startWorkers(ctx, rec); err != nil {
		return Result{}, 0, err
	}

	if cfg.Schedules > 0 {
		if err := r.loadBystanders(ctx); err != nil {
			return Result{}, 0, err
		}
	}

	began := time.Now()
	due := began.Add(allowance + settle).Truncate(time.Millisecond)
	var loaded int
	if cfg.Schedules > 0 {
		due = due.Add(time.Second).Truncate(time.Second)
		loaded, err = r.loadSchedules(ctx, began.Add(allowance), due)
	} else {
		loaded, err = r.load(ctx, began.Add(allowance), func(i int) job.Spec { return r.spec(i, due) })
	}
	needed = time.Since(began)
	if loaded > 0 {
		needed = time.Duration(float64(needed) * (float64(cfg.Jobs) / float64(loaded)))
	}
	if err != nil || needed > allowance {
		return Result{}, needed, err
	}

	res, err = r.measure(ctx, rec, due, r.patience())
	rounds := (cfg.Jobs + cfg.Workers - 1) / cfg.Workers
	res.IdealSeconds = round(float64(rounds)*cfg.Work.Seconds(), 4)
	res.LoadSeconds = round(needed.Seconds(), 3)
	return res, needed, err
}
