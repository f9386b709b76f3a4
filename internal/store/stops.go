package store

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// A Stop is the lease of a running job that has just been cancelled or erased. It is only a hint, since a
// failover may undo that: a renewal gives the true answer.
type Stop struct {
	Lease int64
	// Inbox is the subject on which its worker wants to hear of it, or empty.
	Inbox string
}

// stopWatchers are the functions that hear of stops.
type stopWatchers struct {
	mu  sync.Mutex
	all map[*func(Stop)]bool
}

// WatchStops calls hear for each stop, made through any node, until cancel is called. hear must not block.
func (s *Store) WatchStops(hear func(Stop)) (cancel func()) {
	w := &s.stopWatchers
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.all == nil {
		w.all = map[*func(Stop)]bool{}
	}
	w.all[&hear] = true
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.all, &hear)
	}
}

// announce passes on a message of lua/lib/stops.lua.
func (w *stopWatchers) announce(message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for line := range strings.Lines(message) {
		lease, inbox, _ := strings.Cut(strings.TrimSpace(line), " ")
		for hear := range w.all {
			(*hear)(Stop{codec.ParseID(lease), inbox})
		}
	}
}

// AwaitStop is GetLease after a wait, which ends early if the lease's job is cancelled.
func (s *Store) AwaitStop(ctx context.Context, number int64, wait time.Duration) (job.Lease, error) {
	waiting, wake := context.WithTimeout(ctx, wait)
	defer wake()
	defer s.WatchStops(func(stop Stop) {
		if stop.Lease == number {
			wake()
		}
	})()
	lease, err := s.GetLease(ctx, number)
	if err != nil {
		return lease, err
	}
	<-waiting.Done()
	return s.GetLease(context.WithoutCancel(ctx), number)
}

// leaseCancelled is leaseLost for a lease that has a stop.
func leaseCancelled(lease int64) error {
	p := job.ErrLeaseLost.Problem("", "the job of lease %d was cancelled; stop it, and then report any outcome or release the lease", lease)
	p.Cancelled = true
	return p
}

// IsCancelled reports whether a lease was lost because its job was cancelled.
func IsCancelled(err error) bool {
	p, ok := errors.AsType[*job.Problem](err)
	return ok && p.Cancelled
}
