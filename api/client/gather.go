package client

import (
	"context"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

const (
	// maxInFlight requests let the node read one while Redis stores the other.
	maxInFlight = 2
	// A submit goes alone if it is larger than maxGatheredBytes, or once it has waited maxQueued for a stalled request.
	maxGatheredBytes = 16 << 10
	maxQueued        = 50 * time.Millisecond
	// After a batch has failed, submits go alone for gatherPause, so that a tenant whose shard is away holds up no other.
	gatherPause = 10 * time.Second
)

// A gatherer sends as one batch the submits that arrive while others are in flight. It waits for nothing else,
// so a lone submit goes at once.
type gatherer struct {
	client *Client

	mu          sync.Mutex
	inFlight    int
	queue       []*gathered
	pausedUntil time.Time
}

// gathered is a submit that waits for a batch.
type gathered struct {
	body  []byte
	taken bool // by a batch, or back by its caller
	// Once done is closed, reply is set, or else err says why the batch as a whole failed.
	done  chan struct{}
	reply *jobReply
	err   error
}

// submit stores a job whose body has a key. sendAlone sends it by itself, with retries.
func (g *gatherer) submit(ctx context.Context, body []byte, sendAlone func() (job.Job, error)) (job.Job, error) {
	if len(body) > maxGatheredBytes || ctx.Err() != nil {
		return sendAlone()
	}
	item, leads := g.join(body)
	if leads {
		defer g.requestEnded()
	}
	if item == nil {
		return sendAlone()
	}
	if err := g.await(ctx, item); err != nil {
		return job.Job{}, err
	}
	switch err := item.err; {
	case item.reply != nil && item.reply.Error == nil:
		return item.reply.Job, nil
	case isRetryable(err) && g.client.retryFor <= 0:
		return job.Job{}, err
	}
	// By itself it gets its own retries, and an error that is about it alone. Its key makes that safe.
	return sendAlone()
}

// join queues a submit, unless it may go by itself. If that counts as a request in flight, it leads.
func (g *gatherer) join(body []byte) (item *gathered, leads bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inFlight < maxInFlight {
		g.inFlight++
		return nil, true
	}
	if !g.pausedUntil.IsZero() && time.Now().Before(g.pausedUntil) {
		return nil, false
	}
	item = &gathered{body: body, done: make(chan struct{})}
	g.queue = append(g.queue, item)
	return item, false
}

// await returns when an item's batch has ended, or when it has waited too long for one.
func (g *gatherer) await(ctx context.Context, item *gathered) error {
	stalled := time.NewTimer(maxQueued)
	defer stalled.Stop()
	for {
		select {
		case <-item.done:
			return nil
		case <-stalled.C:
			if g.takeBack(item) {
				return nil
			}
		case <-ctx.Done():
			g.takeBack(item)
			return ctx.Err()
		}
	}
}

// takeBack reports whether an item was still waiting for a batch. Now none will take it.
func (g *gatherer) takeBack(item *gathered) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	wasWaiting := !item.taken
	item.taken = true
	return wasWaiting
}

// requestEnded starts on what has been queued meanwhile.
func (g *gatherer) requestEnded() {
	if batch := g.takeBatch(); len(batch) > 0 {
		go func() {
			for ; len(batch) > 0; batch = g.takeBatch() {
				g.send(batch)
				g.yield()
			}
		}()
	}
}

// yield lets the callers that have just been answered submit again. Otherwise each would miss the next batch by a moment.
func (g *gatherer) yield() {
	for before := -1; ; runtime.Gosched() {
		g.mu.Lock()
		queued := len(g.queue)
		g.mu.Unlock()
		if queued == before || queued >= job.MaxBatch {
			return
		}
		before = queued
	}
}

// takeBatch returns the next batch. If there is none, one request fewer is in flight.
func (g *gatherer) takeBatch() []*gathered {
	g.mu.Lock()
	defer g.mu.Unlock()
	var batch []*gathered
	for bytes := 0; len(g.queue) > 0 && len(batch) < job.MaxBatch && bytes < maxBatchBytes; g.queue = g.queue[1:] {
		if item := g.queue[0]; !item.taken {
			item.taken = true
			batch = append(batch, item)
			bytes += len(item.body)
		}
	}
	if len(batch) == 0 {
		g.inFlight--
		g.queue = nil
	}
	return batch
}

func (g *gatherer) send(batch []*gathered) {
	items := make([]batchItem, len(batch))
	for i, item := range batch {
		items[i].body = item.body
	}
	request := call{method: http.MethodPost, path: "/v1/jobs/batch", body: batchBody("jobs", items), noRetry: true}
	reply := batchReply[jobReply]{Jobs: make([]jobReply, 0, len(batch))}
	err := g.client.do(context.Background(), request, &reply)
	if isRetryable(err) {
		g.mu.Lock()
		g.pausedUntil = time.Now().Add(gatherPause)
		g.mu.Unlock()
	}
	for i, item := range batch {
		item.err = err
		if err == nil && len(reply.Jobs) == len(batch) {
			item.reply = &reply.Jobs[i]
		}
		close(item.done)
	}
}
