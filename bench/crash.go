package bench

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

// crash is a spike in which some jobs kill their worker the first time they run.
func crash(ctx context.Context, r *rig) (Result, error) {
	res, err := spike(ctx, r)
	res.CPU = nil // much of it would be the bench asking whether the leases have lapsed
	return res, err
}

// crashes tells the runs that a death explains from those that break a promise.
type crashes struct {
	every int
	ranOn []atomic.Pointer[life] // where each job last started

	mu             sync.Mutex
	deaths, reruns int
	recovery       time.Duration
}

func newCrashes(jobs, every int) *crashes {
	return &crashes{every: min(every, jobs), ranOn: make([]atomic.Pointer[life], jobs)}
}

// started notes a run, and kills its worker if the job is one that does.
func (c *crashes) started(l *life, index int, first bool) {
	previous := c.ranOn[index].Swap(l)
	killed := first && index%c.every == c.every/2 && l.kill()
	rerun := previous != nil && previous.dead()
	if !killed && !rerun {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if killed {
		c.deaths++
	}
	if rerun {
		c.reruns++
		c.recovery = max(c.recovery, time.Since(*previous.diedAt.Load()))
	}
}

func (c *crashes) tally(res *Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	res.Crashes, res.Reruns, res.RecoverySeconds = c.deaths, c.reruns, round(c.recovery.Seconds(), 3)
	res.Duplicates -= c.reruns
}

// life is one worker instance, from its start to its stop or death.
type life struct {
	cut    func() // closes its connection, and then ends its Run
	diedAt atomic.Pointer[time.Time]
}

func (l *life) dead() bool { return l.diedAt.Load() != nil }

// kill reports whether the worker was still alive.
func (l *life) kill() bool {
	if !l.diedAt.CompareAndSwap(nil, new(time.Now())) {
		return false
	}
	l.cut()
	return true
}

// whileAlive drops what a worker logs once it has been killed.
type whileAlive struct {
	slog.Handler
	life *life
}

func (h whileAlive) Enabled(ctx context.Context, level slog.Level) bool {
	return !h.life.dead() && h.Handler.Enabled(ctx, level)
}

func (h whileAlive) WithAttrs(attrs []slog.Attr) slog.Handler {
	return whileAlive{h.Handler.WithAttrs(attrs), h.life}
}
