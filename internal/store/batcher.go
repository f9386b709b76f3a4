package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/internal/redisconn"
)

// Weight bounds the work of one script. An item weighs itemWeight plus its size in bytes.
const (
	itemWeight  = 4 << 10
	batchWeight = 500 * itemWeight
)

// minCallTime is how long a batch that has been sent may take, even if its oldest item's deadline is nearer.
const minCallTime = 500 * time.Millisecond

// A batcher sends items to Redis in batches, with no timer: whatever arrived while one call
// was in flight goes in the next.
type batcher[In, Out any] struct {
	running *sync.WaitGroup
	send    func(context.Context, []In) ([]Out, error)
	weigh   func(In) int
	// weighPair, if set, returns what an item adds to its weight by following another.
	weighPair func(before, item In) int

	mu      sync.Mutex
	queue   []*batchItem[In, Out]
	sending bool
}

// batchItem is one item and, once done is signalled, its answer or its error.
type batchItem[In, Out any] struct {
	in       In
	out      Out
	err      error
	deadline time.Time
	done     *sync.WaitGroup
}

func (b *batcher[In, Out]) init(running *sync.WaitGroup, send func(context.Context, []In) ([]Out, error), weigh func(In) int) {
	b.running = running
	b.send = send
	b.weigh = weigh
}

// sendBatched sends each item to the batcher that route names, and waits for all the answers.
func sendBatched[In, Out any](items []In, route func(In) *batcher[In, Out]) []batchItem[In, Out] {
	var done sync.WaitGroup
	done.Add(len(items))
	all := make([]batchItem[In, Out], len(items))
	deadline := time.Now().Add(redisconn.CallTimeout)
	byBatcher := make(map[*batcher[In, Out]][]*batchItem[In, Out], 1)
	for i, item := range items {
		all[i] = batchItem[In, Out]{in: item, deadline: deadline, done: &done}
		b := route(item)
		byBatcher[b] = append(byBatcher[b], &all[i])
	}
	for b, items := range byBatcher {
		b.add(items)
	}
	done.Wait()
	return all
}

// allFailed returns the first error if no item was answered.
func allFailed[In, Out any](all []batchItem[In, Out]) error {
	if len(all) == 0 {
		return nil
	}
	for i := range all {
		if all[i].err == nil {
			return nil
		}
	}
	return all[0].err
}

// add queues items, and starts the sending goroutine if there is none.
func (b *batcher[In, Out]) add(items []*batchItem[In, Out]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queue = append(b.queue, items...)
	if !b.sending {
		b.sending = true
		b.running.Go(b.sendUntilEmpty)
	}
}

func (b *batcher[In, Out]) sendUntilEmpty() {
	for {
		batch := b.takeBatch()
		if len(batch) == 0 {
			return
		}
		b.sendBatch(batch)
	}
}

// takeBatch removes the next batch from the queue. If there is none, the caller must stop sending.
func (b *batcher[In, Out]) takeBatch() []*batchItem[In, Out] {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.failOverdue()
	count, weight := 0, 0
	for count < len(b.queue) && weight < batchWeight {
		weight += b.weigh(b.queue[count].in)
		if count > 0 && b.weighPair != nil {
			weight += b.weighPair(b.queue[count-1].in, b.queue[count].in)
		}
		count++
	}
	batch := slices.Clip(b.queue[:count])
	b.queue = b.queue[count:]
	if len(b.queue) == 0 {
		b.queue = nil // so that the items sent can be freed
	}
	b.sending = count > 0
	return batch
}

// failOverdue fails the items whose deadline passed while they were in the queue. The caller holds mu.
func (b *batcher[In, Out]) failOverdue() {
	now := time.Now()
	for len(b.queue) > 0 && b.queue[0].deadline.Before(now) {
		item := b.queue[0]
		b.queue = b.queue[1:]
		item.err = redisconn.Unavailable(errors.New("earlier calls took too long"))
		item.done.Done()
	}
}

func (b *batcher[In, Out]) sendBatch(batch []*batchItem[In, Out]) {
	oldest := batch[0]
	ctx, cancel := context.WithTimeout(context.Background(), max(time.Until(oldest.deadline), minCallTime))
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
