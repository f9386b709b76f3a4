package store

import (
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store/codec"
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

// observeEnds reads Attempts.ended of lua/lib/attempts.lua.
func (s *Store) observeEnds(ended codec.Reply) {
	if s.observer == nil {
		return
	}
	for i := range ended.Len() {
		entry := ended.At(i)
		_, queue, _ := codec.ParseLane(entry.At(0).Text())
		s.observer.Ended(Ended{
			Queue: queue, Outcome: decodeOutcome(entry.At(1).Text()), Took: time.Duration(max(0, entry.At(2).Int())) * time.Millisecond,
			Jobs: int(entry.At(3).Int()), Kind: entry.At(4).Text(), Dead: entry.At(5).Int() == 1,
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
		return protocol.OutcomeReleased
	case "x":
		return OutcomeLeaseExpired
	}
	return job.OutcomeFailed
}

// observeSkips reads how many occasions each firing passed over.
func (s *Store) observeSkips(firings []Firing, skipped codec.Reply) {
	for i := range skipped.Len() {
		if n := int(skipped.At(i).Int()); n > 0 && s.observer != nil {
			s.observer.Skipped(firings[i].ScheduleName, n)
		}
	}
}
