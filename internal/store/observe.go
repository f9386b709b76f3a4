package store

import (
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/protocol"
)

// OutcomeLeaseExpired is how an attempt ends that no worker reported in time.
const OutcomeLeaseExpired job.Outcome = "lease_expired"

// Observer hears what this node's scripts have done, a batch of like jobs at a time. It misses what a
// script did whose reply was lost. Its methods are called on the hot path, from many goroutines, and
// their strings may share memory with a whole reply.
type Observer interface {
	Started(queue string, late time.Duration, jobs int)
	Ended(Ended)
	Skipped(schedule ScheduleName, occasions int)
}

// Ended is a number of attempts that ended alike.
type Ended struct {
	Queue, Kind string
	Outcome     job.Outcome
	Took        time.Duration
	Jobs        int
	// Dead says that the attempts were their jobs' last.
	Dead bool
}

// Observe gives the store its observer. Nothing may be using the store yet.
func (s *Store) Observe(o Observer) { s.observer = o }

// observeStarts leaves out the leases that an earlier script made, which a repeated request gets again.
func (s *Store) observeStarts(now int64, leases []protocol.Lease) {
	if s.observer == nil {
		return
	}
	for first, next := 0, 0; first < len(leases); first = next {
		j := &leases[first].Job
		late := lateness(j)
		for next++; next < len(leases); next++ {
			if other := &leases[next].Job; other.Queue != j.Queue || !other.StartedAt.Equal(j.StartedAt.Time) || lateness(other) != late {
				break
			}
		}
		if j.StartedAt.UnixMilli() >= now {
			s.observer.Started(j.Queue, time.Duration(late)*time.Millisecond, next-first)
		}
	}
}

// lateness is in milliseconds. A job that was submitted after its run time is late only from then.
func lateness(j *job.Job) int64 {
	return max(0, j.StartedAt.UnixMilli()-max(j.RunAt.UnixMilli(), j.CreatedAt.UnixMilli()))
}

func (s *Store) observeEnds(ended []layout.Ended) {
	if s.observer == nil {
		return
	}
	for _, e := range ended {
		s.observer.Ended(Ended{
			Queue: e.Queue, Kind: e.Kind, Outcome: decodeOutcome(e.Outcome), Took: time.Duration(max(0, e.Took)) * time.Millisecond,
			Jobs: e.Jobs, Dead: e.Dead,
		})
	}
}

func decodeOutcome(letter string) job.Outcome {
	switch letter {
	case layout.OutcomeSucceeded:
		return job.OutcomeSucceeded
	case layout.OutcomeSnoozed:
		return job.OutcomeSnoozed
	case layout.OutcomeReleased:
		return protocol.OutcomeReleased
	case layout.OutcomeExpired:
		return OutcomeLeaseExpired
	}
	return job.OutcomeFailed
}

// observeSkips reads how many occasions each firing passed over.
func (s *Store) observeSkips(firings []Firing, skipped []int) {
	for i, n := range skipped {
		if n > 0 && s.observer != nil {
			s.observer.Skipped(firings[i].ScheduleName, n)
		}
	}
}
