package bench

import (
	"context"
	"time"

	"github.com/ninesharp/ninesharp/internal/retry"
)

const progressEvery = 100 * time.Millisecond

// stallTimeout is how long no job may end before the rest count as lost. It gives a job whose lease expires the time to run again.
func (r *run) stallTimeout() time.Duration {
	return r.cfg.Work + r.cfg.Jitter + max(r.cfg.Lease, defaultLease)*3/2
}

// stallWatch notices a count that has stopped growing.
type stallWatch struct {
	timeout  time.Duration
	count    int
	lastGrew time.Time
}

func newStallWatch(timeout time.Duration) *stallWatch {
	return &stallWatch{timeout: timeout, lastGrew: time.Now()}
}

func (s *stallWatch) stalled(count int) bool {
	if count > s.count {
		s.count = count
		s.lastGrew = time.Now()
	}
	return time.Since(s.lastGrew) > s.timeout
}

// waitUntil polls done. If jobs stop ending it gives up with no error, and the result then counts them as lost.
func (r *run) waitUntil(ctx context.Context, rec *recorder, done func() (bool, error)) error {
	watch := newStallWatch(r.stallTimeout())
	for {
		ok, err := done()
		if err != nil {
			return err
		}
		if ok || watch.stalled(int(rec.handled.Load())) {
			return nil
		}
		if err := retry.Sleep(ctx, progressEvery); err != nil {
			return err
		}
	}
}

// sleepWithProgress reports its progress in seconds.
func (r *run) sleepWithProgress(ctx context.Context, stage string, length time.Duration) error {
	for slept := time.Duration(0); slept < length; slept += time.Second {
		r.cfg.Progress(stage, int(slept/time.Second), int(length/time.Second))
		if err := retry.Sleep(ctx, min(length-slept, time.Second)); err != nil {
			return err
		}
	}
	return nil
}
