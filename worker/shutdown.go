package worker

import (
	"fmt"
	"time"
)

const (
	cancelGrace = 4 * time.Second // for cancelled handlers to return
	reportGrace = 3 * time.Second // for the last reports to be answered
)

// shutdown is how far a session's shutdown has got. It ends as soon as every job is reported.
// Until then it goes through three stages, each with a deadline:
//
//  1. Drain: running jobs go on, for the Drain time.
//  2. Cancel: handlers' contexts end with ErrStopping.
//  3. Abandon: the jobs of handlers that have still not returned are released.
type shutdown struct {
	begun                bool
	cancelled, abandoned bool
	deadline             <-chan time.Time
	drainEnd             time.Time
}

func (s *session) beginShutdown() {
	s.puller.close()
	s.syncDue = true
	s.shutdown = shutdown{begun: true, deadline: time.After(min(s.drain, reportGrace)), drainEnd: time.Now().Add(s.drain)}
}

// escalateShutdown handles a deadline. It reports whether the session must end without an answer to its last sync.
func (s *session) escalateShutdown() (done bool, err error) {
	running, reports := s.slots.count()
	if s.inFlight != nil {
		reports += len(s.inFlight.Reports)
	}
	// With a drain shorter than reportGrace, the last sync has not had its time until the abandon stage is over.
	idleAfterGrace := running == 0 && s.drain >= reportGrace
	if reports == 0 && (idleAfterGrace || s.shutdown.abandoned) {
		return true, nil // every outcome is recorded, and only the last sync is unanswered
	}
	switch drainLeft := time.Until(s.shutdown.drainEnd); {
	case drainLeft > 0:
		s.shutdown.deadline = time.After(min(drainLeft, reportGrace))
	case running > 0 && !s.shutdown.cancelled:
		s.shutdown.cancelled = true
		s.shutdown.deadline = time.After(cancelGrace)
		s.slots.cancelAll()
	case !s.shutdown.abandoned:
		s.shutdown.abandoned = true
		s.shutdown.deadline = time.After(reportGrace)
		s.slots.abandon()
	default:
		return true, fmt.Errorf("stopped with %d outcomes that no node answered; those jobs run again when their leases end", reports)
	}
	return false, nil
}
