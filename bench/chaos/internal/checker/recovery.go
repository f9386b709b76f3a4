package checker

import (
	"slices"
	"time"
)

// RecoveryTarget is how soon after a promotion jobs should flow again.
const RecoveryTarget = 2 * time.Second

// Recovery is how soon jobs flowed again after one failover.
type Recovery struct {
	Fault string `json:"fault"`
	// Seconds runs from the promotion until a submit sent after it was confirmed, and a worker
	// on NATS began a job under a lease granted after it. It is nil if that never happened.
	Seconds *float64 `json:"recovery_seconds"`
	// Alone is set if no other fault was active between this one's start and RecoveryTarget after the promotion.
	Alone bool `json:"alone"`
}

func (x *index) recoveries() []Recovery {
	recoveries := []Recovery{}
	for _, f := range x.Faults {
		if f.Promoted == 0 {
			continue
		}
		overlaps := func(other *Fault) bool {
			return other != f && other.From < f.Promoted.Add(RecoveryTarget) && other.To > f.From
		}
		recovery := Recovery{Fault: f.What, Alone: !slices.ContainsFunc(x.Faults, overlaps)}
		if flowing := x.flowingAfter(f.Promoted); flowing != never {
			recovery.Seconds = new(flowing.Sub(f.Promoted).Seconds())
		}
		recoveries = append(recoveries, recovery)
	}
	return recoveries
}

// flowingAfter returns when both a new submit had been confirmed and a worker on NATS had begun a new run.
func (x *index) flowingAfter(promoted Millis) Millis {
	confirmed, began := never, never
	for _, s := range x.Submits {
		if s.Confirmed() && s.Sent >= promoted {
			confirmed = min(confirmed, s.Answered)
		}
	}
	for _, r := range x.runsFrom(promoted) {
		if !r.HTTP {
			began = min(began, r.Began)
		}
	}
	return max(confirmed, began)
}
