package faultproxy

import (
	"context"
	"math"
	"sync"
	"time"
)

// Stalled is the delay that holds traffic until another delay is set. Neither end is told.
const Stalled = time.Duration(math.MaxInt64)

// delay is the latency of one direction, which may change while traffic waits. The zero value is no delay.
type delay struct {
	mu      sync.Mutex
	length  time.Duration
	changed chan struct{} // closed when length is next set
}

func (d *delay) set(length time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.changed != nil {
		close(d.changed)
	}
	d.length = length
	d.changed = make(chan struct{})
}

// wait returns once data that was received at that time is due, or with an error once ctx has ended.
func (d *delay) wait(ctx context.Context, received time.Time) error {
	for ctx.Err() == nil {
		d.mu.Lock()
		left := d.length - time.Since(received)
		changed := d.changed
		d.mu.Unlock()
		if left <= 0 {
			return nil
		}
		select {
		case <-time.After(left):
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
