package bench

import (
	"context"
	"time"
)

// catchup starts the workers after an outage, while jobs keep arriving.
func catchup(ctx context.Context, r *run) (Result, error) {
	cfg := r.cfg
	ideal := cfg.catchupSeconds()
	// Arrivals stop one job's length before the ideal time, so that the last can still end by then.
	arrivals := int(max(0, ideal-cfg.Work.Seconds()) * float64(cfg.Rate))
	rec := r.newRecorder(cfg.Jobs + arrivals)
	if err := r.warmUp(ctx, rec); err != nil {
		return Result{}, err
	}

	// The overdue jobs fell due at the rate at which the others arrive.
	began := time.Now()
	outage := pace{start: began, rate: max(cfg.Rate, 1)}
	_, err := r.load(ctx, "loading", cfg.Jobs, time.Time{}, func(b []byte, i int) []byte {
		return r.appendJob(b, i, outage.at(i-cfg.Jobs))
	})
	if err != nil {
		return Result{}, err
	}

	p := pace{start: time.Now(), rate: cfg.Rate, jobs: arrivals}
	if err := r.launchWorkers(ctx, rec); err != nil {
		return Result{}, err
	}
	res, err := r.measureWhileSubmitting(ctx, rec, p.start, p, func(b []byte, i int) []byte { return r.appendJob(b, cfg.Jobs+i, p.at(i)) })
	res.IdealSeconds = round(ideal, 4)
	res.LoadSeconds = round(p.start.Sub(began).Seconds(), 3)
	return res, err
}

// busyShare is the fraction of the slots that the arrivals keep busy.
func (c Config) busyShare() float64 { return float64(c.Rate) * c.Work.Seconds() / float64(c.Workers) }

// catchupSeconds is how long the rest of the slots need for the overdue jobs.
func (c Config) catchupSeconds() float64 {
	return float64(c.Jobs) * c.Work.Seconds() / float64(c.Workers) / (1 - c.busyShare())
}
