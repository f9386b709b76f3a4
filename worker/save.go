package worker

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
)

// Save sends a save until it is answered, or the lease is over. A handler that is told to stop
// has until its job is released. One that is out of time has one try, and so has mere progress,
// which must never hold up a job's outcome.
func (sl *slot) Save(save job.Save) error {
	sl.saves++
	request := (&protocol.Save{Lease: sl.lease, Sequence: sl.saves, Save: save}).Encode()
	once, began, logged := save.Checkpoint == nil && save.Step == nil, time.Now(), false
	for patience, pause := minPatience, minPause; ; pause = min(2*pause, maxPause) {
		cause := context.Cause(sl.ctx)
		if errors.Is(cause, ErrLeaseLost) || !sl.slots.holds(sl) {
			return ErrLeaseLost
		}
		sent := time.Now()
		answer, err := sl.slots.saver.try(request, patience)
		switch {
		case err == nil:
			if sl.slots.renewed([]protocol.Renewal{answer}, sent); answer.Length == 0 {
				return ErrLeaseLost
			}
			return nil
		case once, isFinal(err), errors.Is(cause, ErrTimeout):
			return err
		case errors.Is(err, nats.ErrTimeout):
			patience = min(2*patience, maxPatience)
		}
		if !logged && time.Since(began) >= quietFor {
			logged = true
			sl.slots.saver.log.Warn("cannot save a checkpoint or a step; trying again", "job", sl.id, "error", err)
		}
		time.Sleep(pause)
	}
}

// isFinal reports whether the same request would fail again.
func isFinal(err error) bool {
	return errors.Is(err, job.ErrInvalid) || errors.Is(err, job.ErrTooLarge) || errors.Is(err, nats.ErrConnectionClosed)
}

// saver sends save requests.
type saver struct{ *Worker }

func (s saver) try(request []byte, patience time.Duration) (protocol.Renewal, error) {
	reply, err := s.nc.Request(s.namespace.Save(), request, patience)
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

func (s *slots) holds(sl *slot) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held[sl.lease] == sl && !sl.over
}
