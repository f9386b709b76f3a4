package store

import (
	"context"
	"errors"
	"sync"
	"time"
)

// A script's work is bounded by weight, which counts bytes, and each item as itemWeight more.
const (
	itemWeight  = 4 << 10
	batchWeight = 500 * itemWeight
)

// A gatherer sends items to Redis in batches, with no timer: whatever arrived while one call
// was in flight goes in the next.
type gatherer[In, Out any] struct {
	running *sync.WaitGroup
	send    func(context.Context, []In) ([]Out, error)
	weigh   func(In) int

	mu      sync.Mutex
	queue   []*gathered[In, Out]
	sending bool
}

// gathered is one item on its way.
type gathered[In, Out any] struct {
	in       In
	out      Out
	err      error
	deadline time.Time
	done     *sync.WaitGroup
}

func (g *gatherer[In, Out]) init(running *sync.WaitGroup, send func(context.Context, []In) ([]Out, error), weigh func(In) int) {
	g.running, g.send, g.weigh = running, send, weigh
}

// gather sends each item to the gatherer that route names, and waits for all the answers.
func gather[In, Out any](items []In, route func(In) *gatherer[In, Out]) []gathered[In, Out] {
	var done sync.WaitGroup
	done.Add(len(items))
	all := make([]gathered[In, Out], len(items))
	deadline := time.Now().Add(callTimeout)
	shares := make(map[*gatherer[In, Out]][]*gathered[In, Out], 1)
	for i, item := range items {
		all[i] = gathered[In, Out]{in: item, deadline: deadline, done: &done}
		g := route(item)
		shares[g] = append(shares[g], &all[i])
	}
	for g, share := range shares {
		g.add(share)
	}
	done.Wait()
	return all
}

// allFailed returns the first error if no item was answered.
func allFailed[In, Out any](all []gathered[In, Out]) error {
	for i := range all {
		if all[i].err == nil {
			return nil
		}
	}
	if len(all) == 0 {
		return nil
	}
	return all[0].err
}

func (g *gatherer[In, Out]) add(items []*gathered[In, Out]) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.queue = append(g.queue, items...)
	if !g.sending {
		g.sending = true
		g.running.Go(func() {
			for batch := g.next(); len(batch) > 0; batch = g.next() {
				g.flush(batch)
			}
		})
	}
}

// next takes a batch off the queue. When there is none, the sender must stop.
func (g *gatherer[In, Out]) next() []*gathered[In, Out] {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	for len(g.queue) > 0 && g.queue[0].deadline.Before(now) {
		g.queue[0].err = unavailable(errors.New("earlier calls took too long"))
		g.queue[0].done.Done()
		g.queue = g.queue[1:]
	}
	n, weight := 0, 0
	for n < len(g.queue) && weight < batchWeight {
		weight += g.weigh(g.queue[n].in)
		n++
	}
	batch := g.queue[:n:n]
	if g.queue = g.queue[n:]; len(g.queue) == 0 {
		g.queue = nil
	}
	g.sending = n > 0
	return batch
}

func (g *gatherer[In, Out]) flush(batch []*gathered[In, Out]) {
	// The oldest item sets the deadline, but a call that is sent gets time to be answered.
	ctx, cancel := context.WithTimeout(context.Background(), max(time.Until(batch[0].deadline), 500*time.Millisecond))
	defer cancel()
	items := make([]In, len(batch))
	for i, item := range batch {
		items[i] = item.in
	}
	answers, err := g.send(ctx, items)
	for i, item := range batch {
		if item.err = err; err == nil {
			item.out = answers[i]
		}
		item.done.Done()
	}
}
