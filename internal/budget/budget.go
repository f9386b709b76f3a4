// Package budget bounds the memory that requests hold at once, and the part of it that one caller can hold.
//
// A request is charged as its bytes come, so one that only promises many costs nothing. Requests that each hold
// a part could then wait for each other for ever. So one at a time may overdraw, and it can always finish.
package budget

import (
	"context"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// maxWait is how long a charge waits for room.
const maxWait = 3 * time.Second

// Budget is a number of bytes to share.
type Budget struct {
	total int64

	mu        sync.Mutex
	used      int64
	byCaller  map[string]int64
	overdrawn *Claim
	freed     chan struct{} // closed when there is more room
}

// New returns a budget of which each caller may hold half.
func New(total int64) *Budget {
	return &Budget{total: total, byCaller: map[string]int64{}, freed: make(chan struct{})}
}

// Claim is what one request holds. A nil Claim is never refused.
type Claim struct {
	budget *Budget
	caller string
	held   int64
}

// Claim starts a request's claim. A caller with no name may hold the whole budget.
func (b *Budget) Claim(caller string) *Claim { return &Claim{budget: b, caller: caller} }

// Take waits for room for n more bytes.
func (c *Claim) Take(ctx context.Context, n int64) error {
	if c == nil {
		return nil
	}
	var timeout <-chan time.Time
	for freed := c.try(n); freed != nil; freed = c.try(n) {
		if timeout == nil {
			timeout = time.After(maxWait)
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return ctx.Err()
		case <-timeout:
			return job.ErrUnavailable.Problem("", "the node is busy with other large requests; send this one again")
		}
	}
	return nil
}

// try takes n bytes, or else returns a channel that is closed when it is worth trying again.
func (c *Claim) try(n int64) <-chan struct{} {
	b := c.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	withinShare := c.caller == "" || b.byCaller[c.caller]+n <= b.total/2
	if fits := withinShare && b.used+n <= b.total; !fits {
		if b.overdrawn != nil && b.overdrawn != c {
			return b.freed
		}
		b.overdrawn = c
	}
	c.add(n)
	return nil
}

// Adjust changes what is held by n, without waiting. It corrects an estimate that Take was given.
func (c *Claim) Adjust(n int64) {
	if c != nil {
		c.budget.mu.Lock()
		defer c.budget.mu.Unlock()
		c.add(n)
	}
}

// Release gives back all that is held. The claim can be used again.
func (c *Claim) Release() {
	if c == nil {
		return
	}
	b := c.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.overdrawn == c {
		b.overdrawn = nil
	}
	c.add(-c.held)
}

// add needs the budget's lock.
func (c *Claim) add(n int64) {
	b := c.budget
	c.held += n
	b.used += n
	b.byCaller[c.caller] += n
	if b.byCaller[c.caller] == 0 {
		delete(b.byCaller, c.caller)
	}
	if n <= 0 {
		close(b.freed)
		b.freed = make(chan struct{})
	}
}

type claimKey struct{}

// With returns a context whose reads of the store are charged to a claim.
func With(ctx context.Context, c *Claim) context.Context {
	return context.WithValue(ctx, claimKey{}, c)
}

// From returns a context's claim, or nil.
func From(ctx context.Context) *Claim {
	c, _ := ctx.Value(claimKey{}).(*Claim)
	return c
}
