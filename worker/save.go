package worker

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/retry"
)

// Save implements attempt.Saver. It retries until a node answers or the lease is lost, so a handler
// that is told to stop can save until its job is released. It tries only once after the job's timeout,
// and only once for progress alone, which must never delay a job's outcome.
func (sl *slot) Save(save job.Save) error {
	sl.saves++
	request := (&protocol.Save{Lease: sl.lease, Sequence: sl.saves, Save: save}).Encode()
	progressOnly := save.Checkpoint == nil && save.Step == nil
	timeout := minTimeout
	began := time.Now()
	logged := false
	return retryPolicy().Do(context.Background(), func() error {
		cause := context.Cause(sl.ctx)
		if errors.Is(cause, ErrLeaseLost) || !sl.slots.isActive(sl) {
			return ErrLeaseLost
		}
		sent := time.Now()
		renewal, err := sl.slots.saver.try(request, timeout)
		if err == nil {
			sl.slots.applyRenewals([]protocol.Renewal{renewal}, sent)
			if renewal.Length == 0 {
				return ErrLeaseLost
			}
			return nil
		}
		if progressOnly || isPermanent(err) || errors.Is(cause, ErrTimeout) {
			return err
		}
		if errors.Is(err, nats.ErrTimeout) {
			timeout = min(2*timeout, maxTimeout)
		}
		if !logged && time.Since(began) >= logOutageAfter {
			logged = true
			sl.slots.saver.log.Warn("cannot save a checkpoint or a step; trying again", "job", sl.id, "error", err)
		}
		return retry.Again(err)
	})
}

// isPermanent reports whether the same request would fail again.
func isPermanent(err error) bool {
	return errors.Is(err, job.ErrInvalid) || errors.Is(err, job.ErrTooLarge) || errors.Is(err, nats.ErrConnectionClosed)
}

// saver sends save requests.
type saver struct{ *Worker }

// try sends a save once. A save also renews its lease.
func (s saver) try(request []byte, timeout time.Duration) (protocol.Renewal, error) {
	reply, err := s.nc.Request(s.namespace.Save(), request, timeout)
	if errors.Is(err, nats.ErrMaxPayload) {
		return protocol.Renewal{}, job.ErrTooLarge.Problem("", "%d bytes do not fit in a NATS message: raise the server's max_payload to 1MB", len(request))
	}
	if err != nil {
		return protocol.Renewal{}, err
	}
	answers, err := protocol.DecodeRenewed(reply.Data)
	if err != nil {
		return protocol.Renewal{}, err
	}
	if len(answers) != 1 {
		return protocol.Renewal{}, errors.New("the node's reply says nothing of the lease")
	}
	return answers[0], nil
}

// isActive reports whether a slot still has its lease, and has not been reported.
func (s *slots) isActive(sl *slot) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byLease[sl.lease] == sl && !sl.ended
}
