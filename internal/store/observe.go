package store

import (
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// OutcomeLeaseExpired is how an attempt ends that no worker reported in time.
const OutcomeLeaseExpired job.Outcome = "lease_expired"

// Observer hears what this node's scripts have done, a run of like jobs at a time. It misses what a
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

// observeStarts leaves out the grants that an earlier script made, which a repeated request gets again.
func (s *Store) observeStarts(now int64, grants []Grant) {
	if s.observer == nil {
		return
	}
	for first, next := 0, 0; first < len(grants); first = next {
		j := &grants[first].Job
		late := lateness(j)
		for next++; next < len(grants); next++ {
			if other := &grants[next].Job; other.Queue != j.Queue || !other.StartedAt.Equal(j.StartedAt.Time) || lateness(other) != late {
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

// observeEnds reads Attempts.ended of lua/include/attempts.lua.
func (s *Store) observeEnds(ended reply) {
	if s.observer == nil {
		return
	}
	for i := range ended.len() {
		entry := ended.at(i)
		_, queue, _ := parseLane(entry.at(0).text())
		s.observer.Ended(Ended{
			Queue: queue, Outcome: decodeOutcome(entry.at(1).text()), Took: time.Duration(max(0, entry.at(2).int())) * time.Millisecond,
			Jobs: int(entry.at(3).int()), Kind: entry.at(4).text(), Dead: entry.at(5).int() == 1,
		})
	}
}

func decodeOutcome(letter string) job.Outcome {
	switch letter {
	case "s":
		return job.OutcomeSucceeded
	case "z":
		return job.OutcomeSnoozed
	case "r":
		return OutcomeReleased
	case "x":
		return OutcomeLeaseExpired
	}
	return job.OutcomeFailed
}

// observeSkips reads how many occasions each firing passed over.
func (s *Store) observeSkips(firings []Firing, skipped reply) {
	for i := range skipped.len() {
		if n := int(skipped.at(i).int()); n > 0 && s.observer != nil {
			s.observer.Skipped(firings[i].ScheduleName, n)
		}
	}
}
