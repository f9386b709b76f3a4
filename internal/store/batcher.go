package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/internal/redisconn"
)

// A script's work is bounded by weight, which counts bytes, and each item as itemWeight more.
const (
	itemWeight  = 4 << 10
	batchWeight = 500 * itemWeight
)

// A batcher sends items to Redis in batches, with no timer: whatever arrived while one call
// was in flight goes in the next.
type batcher[In, Out any] struct {
	running *sync.WaitGroup
	send    func(context.Context, []In) ([]Out, error)
	weigh   func(In) int

	mu      sync.Mutex
	queue   []*batchItem[In, Out]
	sending bool
}

// batchItem is one item on its way.
type batchItem[In, Out any] struct {
	in       In
	out      Out
	err      error
	deadline time.Time
	done     *sync.WaitGroup
}

func (b *batcher[In, Out]) init(running *sync.WaitGroup, send func(context.Context, []In) ([]Out, error), weigh func(In) int) {
	b.running, b.send, b.weigh = running, send, weigh
}

// sendBatched sends each item to the batcher that route names, and waits for all the answers.
func sendBatched[In, Out any](items []In, route func(In) *batcher[In, Out]) []batchItem[In, Out] {
	var done sync.WaitGroup
	done.Add(len(items))
	all := make([]batchItem[In, Out], len(items))
	deadline := time.Now().Add(redisconn.CallTimeout)
	shares := make(map[*batcher[In, Out]][]*batchItem[In, Out], 1)
	for i, item := range items {
		all[i] = batchItem[In, Out]{in: item, deadline: deadline, done: &done}
		b := route(item)
		shares[b] = append(shares[b], &all[i])
	}
	for b, share := range shares {
		b.add(share)
	}
	done.Wait()
	return all
}

// allFailed returns the first error if no item was answered.
func allFailed[In, Out any](all []batchItem[In, Out]) error {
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

func (b *batcher[In, Out]) add(items []*batchItem[In, Out]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queue = append(b.queue, items...)
	if !b.sending {
		b.sending = true
		b.running.Go(func() {
			for batch := b.next(); len(batch) > 0; batch = b.next() {
				b.flush(batch)
			}
		})
	}
}

// next takes a batch off the queue. When there is none, the sender must stop.
func (b *batcher[In, Out]) next() []*batchItem[In, Out] {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	for len(b.queue) > 0 && b.queue[0].deadline.Before(now) {
		b.queue[0].err = redisconn.Unavailable(errors.New("earlier calls took too long"))
		b.queue[0].done.Done()
		b.queue = b.queue[1:]
	}
	n, weight := 0, 0
	for n < len(b.queue) && weight < batchWeight {
		weight += b.weigh(b.queue[n].in)
		n++
	}
	batch := b.queue[:n:n]
	b.queue = b.queue[n:]
	if len(b.queue) == 0 {
		b.queue = nil
	}
	b.sending = n > 0
	return batch
}

func (b *batcher[In, Out]) flush(batch []*batchItem[In, Out]) {
	// The oldest item sets the deadline, but a call that is sent gets time to be answered.
	ctx, cancel := context.WithTimeout(context.Background(), max(time.Until(batch[0].deadline), 500*time.Millisecond))
	defer cancel()
	items := make([]In, len(batch))
	for i, item := range batch {
		items[i] = item.in
	}
	answers, err := b.send(ctx, items)
	for i, item := range batch {
		item.err = err
		if err == nil {
			item.out = answers[i]
		}
		item.done.Done()
	}
}
