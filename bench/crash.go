package bench

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// crash is a spike in which some jobs kill their worker the first time they run.
func crash(ctx context.Context, r *run) (Result, error) {
	res, err := spike(ctx, r)
	res.CPU = nil // much of it would be the bench polling while it waits for leases to expire
	return res, err
}

// crashTracker kills workers, and tells the runs that a crash explains from those that break a promise.
type crashTracker struct {
	every int
	ranOn []atomic.Pointer[instance] // where each job last started

	mu              sync.Mutex
	crashes, reruns int
	recovery        time.Duration // the longest from a crash to a rerun
}

func newCrashTracker(jobs, every int) *crashTracker {
	return &crashTracker{every: min(every, jobs), ranOn: make([]atomic.Pointer[instance], jobs)}
}

// started notes a run, and kills its worker if it is the first run of one of the chosen jobs.
func (c *crashTracker) started(on *instance, index int, first bool) {
	previous := c.ranOn[index].Swap(on)
	if previous != nil && previous.dead() {
		c.mu.Lock()
		c.reruns++
		c.recovery = max(c.recovery, time.Since(*previous.diedAt.Load()))
		c.mu.Unlock()
	}

	chosen := index%c.every == c.every/2
	if first && chosen && on.kill() {
		c.mu.Lock()
		c.crashes++
		c.mu.Unlock()
	}
}

// fill moves the reruns out of the result's duplicates.
func (c *crashTracker) fill(res *Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	res.Crashes = c.crashes
	res.Reruns = c.reruns
	res.Duplicates -= c.reruns
	res.RecoverySeconds = round(c.recovery.Seconds(), 3)
}
