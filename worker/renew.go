package worker

import (
	"context"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/internal/protocol"
)

// renewer keeps a worker's leases alive. It does not use syncs, so that large payloads cannot delay it.
type renewer struct {
	*Worker
	slots *slots
}

// Run renews every third of a lease, and sooner after a failure or when a lease is in doubt, until ctx ends.
func (r renewer) Run(ctx context.Context) {
	wait := r.lease / 3
	for {
		select {
		case <-time.After(wait):
		case <-r.slots.doubted:
		case <-ctx.Done():
			return
		}
		began := time.Now()
		wait = r.lease / 3
		// A lease that has only just been confirmed can wait for the next round.
		due := r.slots.confirmedBefore(began.Add(-r.lease / 12))
		for leases := range slices.Chunk(due, protocol.MaxItems) {
			if !r.renew(ctx, leases) {
				wait = min(r.lease/12, time.Second)
			}
		}
		wait -= time.Since(began)
	}
}

// renew reports whether a node answered for every lease. It logs nothing, since the syncer logs outages.
func (r renewer) renew(ctx context.Context, leases []int64) bool {
	renewals := make([]protocol.Renewal, len(leases))
	for i, lease := range leases {
		renewals[i] = protocol.Renewal{Lease: lease, Length: r.lease}
	}
	ctx, cancel := context.WithTimeout(ctx, min(r.lease/3, maxTimeout))
	defer cancel()
	sent := time.Now()
	reply, err := r.nc.RequestWithContext(ctx, r.namespace.Renew(), protocol.EncodeRenew(renewals))
	if err != nil {
		return false
	}
	answers, err := protocol.DecodeRenewed(reply.Data)
	if err != nil {
		return false
	}
	r.slots.applyRenewals(answers, sent)
	return len(answers) == len(renewals)
}

// confirmedBefore returns the leases that were granted or last renewed before t.
func (s *slots) confirmedBefore(t time.Time) []int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	var leases []int64
	for lease, sl := range s.byLease {
		if sl.confirmedAt.Before(t) {
			leases = append(leases, lease)
		}
	}
	return leases
}

// applyRenewals takes the answers to a request that was sent at the given time. A length of 0 is a lost lease.
func (s *slots) applyRenewals(answers []protocol.Renewal, sent time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, answer := range answers {
		sl := s.byLease[answer.Lease]
		if sl == nil {
			continue
		}
		switch {
		case answer.Length == 0:
			sl.attempt.Cancelled.Store(answer.Cancelled)
			sl.cancel(ErrLeaseLost)
			delete(s.byLease, sl.lease)
		case !sl.ended:
			sl.setExpiry(sent, answer.Length)
		}
	}
}
