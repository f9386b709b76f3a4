package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// fairness has one tenant flood the slots while others trickle jobs in. It ends when
// the trickles are through, however much of the flood is left.
func fairness(ctx context.Context, r *rig) (Result, error) {
	t := newTraffic(r.cfg.Jobs, r.cfg.Tenants, r.newRecorder)
	// Workers start after loading, so that the whole flood is due when the trickles begin.
	began := time.Now()
	if _, err := r.load(ctx, "loading", r.cfg.Jobs, time.Time{}, r.appendFloodJob); err != nil {
		return Result{}, err
	}
	loaded := time.Now()

	var counts job.Counts
	before, after, err := r.metered(func() (err error) {
		if err := r.startWorkers(ctx, t.rec); err != nil {
			return err
		}
		busy := int64(min(r.cfg.Workers, r.cfg.Jobs))
		if err := r.until(ctx, t.rec, func() (bool, error) { return t.floodStarts.Load() >= busy, nil }); err != nil {
			return err
		}
		if err := t.trickle(ctx, r); err != nil {
			return fmt.Errorf("submitting jobs: %w", err)
		}
		if err := r.until(ctx, t.rec, func() (bool, error) { return t.trickled(), nil }); err != nil {
			return err
		}
		counts, err = r.halt(ctx, t.rec)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	took := time.Since(loaded)
	if err := r.stopWorkers(); err != nil {
		return Result{}, fmt.Errorf("running a worker: %w", err)
	}

	res := r.describe()
	t.tally(&res, int(counts.Succeeded)-r.warmUps, int(counts.Waiting))
	res.CPU = after.perJob(before, res.Completed)
	res.setTime(took)
	res.Timeline = t.rec.timeline(loaded, took)
	res.LoadSeconds = round(loaded.Sub(began).Seconds(), 3)
	return res, nil
}

// halt pauses the queue and lets running jobs end, so that the counts it returns stand still.
func (r *rig) halt(ctx context.Context, rec *recorder) (counts job.Counts, err error) {
	if _, err := r.clients[0].ChangeQueue(ctx, r.queue, job.QueueChange{Paused: job.Set(true)}); err != nil {
		return counts, fmt.Errorf("pausing the queue: %w", err)
	}
	err = r.until(ctx, rec, func() (done bool, err error) {
		counts, err = r.counts(ctx)
		return counts.Running == 0, err
	})
	return counts, err
}

// until waits for done. It gives up with no error once jobs have stopped ending, and leaves them to the tally.
func (r *rig) until(ctx context.Context, rec *recorder, done func() (bool, error)) error {
	stall := stallWatch{patience: r.patience(), moved: time.Now()}
	for {
		if ok, err := done(); ok || err != nil || stall.stalled(int(rec.handled.Load())) {
			return err
		}
		if err := sleep(ctx, progressEvery); err != nil {
			return err
		}
	}
}
