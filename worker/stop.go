package worker

import (
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ninesharp/ninesharp/internal/protocol"
)

// maxEarlyStops bounds the stops that are kept for leases which the worker does not have.
const maxEarlyStops = 2 * protocol.MaxItems

// hearStop takes a node's word that some jobs were cancelled. Their leases are renewed at once, which confirms it.
func (s *slots) hearStop(message *nats.Msg) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, lease := range protocol.DecodeStop(message.Data) {
		if sl := s.byLease[lease]; sl != nil {
			sl.doubt()
		} else if len(s.earlyStops) < maxEarlyStops {
			s.earlyStops = append(s.earlyStops, lease)
		}
	}
}

// applyEarlyStops handles the stops that overtook the reply with their leases. The caller holds mu.
func (s *slots) applyEarlyStops() {
	for _, lease := range s.earlyStops {
		if sl := s.byLease[lease]; sl != nil {
			sl.doubt()
		}
	}
	s.earlyStops = nil
}

// doubt has the renewer ask about a lease now. The caller holds mu.
func (sl *slot) doubt() {
	sl.confirmedAt = time.Time{}
	select {
	case sl.slots.doubted <- struct{}{}:
	default:
	}
}
