package worker

import (
	"context"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/internal/protocol"
)

// renewer keeps a worker's leases alive. It has requests of its own, so that no payload delays it.
type renewer struct {
	*Worker
	slots *slots
}

// Run renews every third of a lease, and sooner after a failure, until ctx ends.
func (r renewer) Run(ctx context.Context) {
	for wait := r.lease / 3; ; {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		began := time.Now()
		wait = r.lease / 3
		// A lease that has only just been confirmed can wait for the next round.
		for leases := range slices.Chunk(r.slots.confirmedBefore(began.Add(-r.lease/12)), protocol.MaxItems) {
			if !r.renew(ctx, leases) {
				wait = min(r.lease/12, time.Second)
			}
		}
		wait -= time.Since(began)
	}
}

// renew reports whether it learned the fate of every lease. The session logs an outage.
func (r renewer) renew(ctx context.Context, leases []int64) bool {
	asked := make([]protocol.Renewal, len(leases))
	for i, lease := range leases {
		asked[i] = protocol.Renewal{Lease: lease, Length: r.lease}
	}
	ctx, cancel := context.WithTimeout(ctx, min(r.lease/3, maxPatience))
	defer cancel()
	sent := time.Now()
	reply, err := r.nc.RequestWithContext(ctx, r.namespace.Renew(), protocol.EncodeRenew(asked))
	if err != nil {
		return false
	}
	answers, err := protocol.DecodeRenewed(reply.Data)
	if err != nil {
		return false
	}
	r.slots.renewed(answers, sent)
	return len(answers) == len(asked)
}

func (s *slots) confirmedBefore(t time.Time) []int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	var leases []int64
	for lease, sl := range s.held {
		if sl.confirmed.Before(t) {
			leases = append(leases, lease)
		}
	}
	return leases
}

func (s *slots) renewed(answers []protocol.Renewal, sent time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, answer := range answers {
		sl := s.held[answer.Lease]
		switch {
		case sl == nil:
		case answer.Length == 0:
			sl.cancel(ErrLeaseLost)
			delete(s.held, sl.lease)
		case !sl.over:
			sl.confirmed = sent
			sl.expiry.Reset(sl.left(sent, answer.Length))
		}
	}
}
