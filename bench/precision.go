package bench

import (
	"context"
	"time"
)

// precision submits jobs one by one at a steady rate, each due a little ahead, to workers with slots to spare.
func precision(ctx context.Context, r *run) (Result, error) {
	cfg := r.cfg
	if err := r.loadWaiting(ctx, cfg.Waiting); err != nil {
		return Result{}, err
	}
	rec := r.newRecorder(cfg.Jobs)
	if err := r.startWorkers(ctx, rec); err != nil {
		return Result{}, err
	}
	p := pace{start: time.Now().Add(settleTime).Truncate(time.Millisecond), rate: cfg.Rate, jobs: cfg.Jobs}
	res, err := r.measureWhileSubmitting(ctx, rec, p.start.Add(cfg.Ahead), p, func(b []byte, i int) []byte {
		return r.appendJob(b, i, p.at(i).Add(cfg.Ahead))
	})
	lastEnds := p.at(cfg.Jobs-1).Sub(p.start) + cfg.Work
	res.IdealSeconds = round(max(cfg.drainSeconds(), lastEnds.Seconds()), 4)
	return res, err
}
