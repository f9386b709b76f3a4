package bench

import (
	"context"
	"errors"
	"time"

	"github.com/ninesharp/ninesharp/bench/internal/meter"
	"github.com/ninesharp/ninesharp/internal/retry"
)

// idle watches the servers and the workers while there is nothing to do.
func idle(ctx context.Context, r *run) (Result, error) {
	if !meter.ReadCPU(r.redis.PID).Known {
		return Result{}, errors.New("idle reads processor time from Linux's /proc, which this system lacks")
	}
	rec := r.newRecorder(0)
	if err := r.startWorkers(ctx, rec); err != nil {
		return Result{}, err
	}
	if err := retry.Sleep(ctx, settleTime); err != nil {
		return Result{}, err
	}
	began := time.Now()
	cpu, err := r.measureCPU(func() error { return r.sleepWithProgress(ctx, "idling", r.cfg.Duration) })
	if err != nil {
		return Result{}, err
	}
	took := time.Since(began)

	res := r.newResult()
	rec.fill(&res, 0)
	res.setTime(took)
	percent := func(used time.Duration) *float64 { return new(round(100*used.Seconds()/took.Seconds(), 2)) }
	res.IdleCPUPercent = percent(cpu.Process)
	res.IdleRedisCPUPercent = percent(cpu.Redis)
	return res, r.stopWorkers()
}
