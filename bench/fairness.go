package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// fairness has one tenant flood the slots while others trickle jobs in. It ends when
// the trickles are through, however much of the flood is left.
func fairness(ctx context.Context, r *run) (Result, error) {
	t := newTraffic(r.cfg.Jobs, r.cfg.Tenants, r.newRecorder)
	// Workers start after loading, so that the whole flood is due when the trickles begin.
	began := time.Now()
	if _, err := r.load(ctx, "loading", r.cfg.Jobs, time.Time{}, r.appendFloodJob); err != nil {
		return Result{}, err
	}
	loaded := time.Now()

	var counts job.Counts
	cpu, err := r.measureCPU(func() (err error) {
		if err := r.startWorkers(ctx, t.rec); err != nil {
			return err
		}
		slotsFull := func() (bool, error) { return int(t.floodStarts.Load()) >= min(r.cfg.Workers, r.cfg.Jobs), nil }
		if err := r.waitUntil(ctx, t.rec, slotsFull); err != nil {
			return err
		}
		if err := t.trickle(ctx, r); err != nil {
			return fmt.Errorf("submitting jobs: %w", err)
		}
		if err := r.waitUntil(ctx, t.rec, func() (bool, error) { return t.tricklesStarted(), nil }); err != nil {
			return err
		}
		counts, err = r.pauseAndCount(ctx, t.rec)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	took := time.Since(loaded)
	if err := r.stopWorkers(); err != nil {
		return Result{}, fmt.Errorf("running a worker: %w", err)
	}

	res := r.newResult()
	t.fill(&res, int(counts.Succeeded)-r.warmUps, int(counts.Waiting))
	res.CPU = cpuPerJob(cpu, res.Completed)
	res.setTime(took)
	res.Timeline = t.rec.timeline(loaded, took)
	res.LoadSeconds = round(loaded.Sub(began).Seconds(), 3)
	return res, nil
}

// pauseAndCount pauses the queue and lets running jobs end, so that the counts it returns no longer change.
func (r *run) pauseAndCount(ctx context.Context, rec *recorder) (counts job.Counts, err error) {
	if _, err := r.clients[0].ChangeQueue(ctx, r.queue, job.QueueChange{Paused: job.Set(true)}); err != nil {
		return counts, fmt.Errorf("pausing the queue: %w", err)
	}
	err = r.waitUntil(ctx, rec, func() (done bool, err error) {
		counts, err = r.counts(ctx)
		return counts.Running == 0, err
	})
	return counts, err
}
