package bench

import (
	"context"
	"errors"
	"time"
)

// idle watches the servers and the workers while there is nothing to do.
func idle(ctx context.Context, r *rig) (Result, error) {
	if !readCPU(r.redis.PID).known {
		return Result{}, errors.New("idle reads processor time from Linux's /proc, which this system lacks")
	}
	rec := r.newRecorder(0)
	if err := r.startWorkers(ctx, rec); err != nil {
		return Result{}, err
	}
	if err := sleep(ctx, settle); err != nil {
		return Result{}, err
	}
	began := time.Now()
	before, after, err := r.metered(func() error { return r.pass(ctx, "idling", r.cfg.Duration) })
	if err != nil {
		return Result{}, err
	}
	took := time.Since(began)

	res := r.describe()
	rec.tally(&res, 0)
	res.setTime(took)
	percent := func(used time.Duration) *float64 { return new(round(100*used.Seconds()/took.Seconds(), 2)) }
	res.IdleCPUPercent, res.IdleRedisCPUPercent = percent(after.process-before.process), percent(after.redis-before.redis)
	return res, r.stopWorkers()
}

// pass lets time go by, and reports it in seconds.
func (r *rig) pass(ctx context.Context, stage string, length time.Duration) error {
	for left := length; left > 0; left -= time.Second {
		r.cfg.Progress(stage, int((length-left)/time.Second), int(length/time.Second))
		if err := sleep(ctx, min(left, time.Second)); err != nil {
			return err
		}
	}
	return nil
}
