package worker

import (
	"fmt"
	"time"
)

const (
	cancelGrace = 4 * time.Second // for cancelled handlers to return
	reportGrace = 3 * time.Second // for the last reports to be answered
)

// stop is how far a session's shutdown has got. It ends as soon as all is reported, and
// otherwise goes on to its next stage at each deadline.
type stop struct {
	begun                bool
	cancelled, abandoned bool
	deadline             <-chan time.Time
	drainEnd             time.Time
}

func (s *session) beginStop() {
	s.puller.close()
	s.due = true
	s.stop = stop{begun: true, deadline: time.After(min(s.drain, reportGrace)), drainEnd: time.Now().Add(s.drain)}
}

// hurryStop handles a deadline. It reports whether the session must end with things unsaid.
func (s *session) hurryStop() (over bool, err error) {
	running, reports := s.slots.count()
	if s.inFlight != nil {
		reports += len(s.inFlight.Reports)
	}
	left := time.Until(s.stop.drainEnd)
	switch {
	case running+reports == 0 && s.drain >= reportGrace, s.stop.abandoned && reports == 0:
		return true, nil // only its farewell is unanswered
	case left > 0:
		s.stop.deadline = time.After(min(left, reportGrace))
	case running > 0 && !s.stop.cancelled:
		s.stop.cancelled, s.stop.deadline = true, time.After(cancelGrace)
		s.slots.cancel()
	case !s.stop.abandoned:
		s.stop.abandoned, s.stop.deadline = true, time.After(reportGrace)
		s.slots.abandon()
	default:
		return true, fmt.Errorf("stopped with %d outcomes that no node answered; those jobs run again when their leases end", reports)
	}
	return false, nil
}
