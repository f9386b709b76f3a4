package checker

import (
	"cmp"
	"fmt"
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
	// Alone is set if no other fault was at work from the blow until RecoveryTarget after the promotion.
	Alone bool `json:"alone"`
}

func (x *index) recoveries() []Recovery {
	found := []Recovery{}
	for _, f := range x.Faults {
		if f.Promoted == 0 {
			continue
		}
		var confirmed, began Millis
		for _, s := range x.Submits {
			if s.Confirmed() && s.Sent >= f.Promoted {
				confirmed = min(cmp.Or(confirmed, s.Answered), s.Answered)
			}
		}
		for _, r := range x.runsFrom(f.Promoted) {
			if !r.HTTP {
				began = min(cmp.Or(began, r.Began), r.Began)
			}
		}
		recovery := Recovery{Fault: f.What}
		if confirmed != 0 && began != 0 {
			recovery.Seconds = new(max(confirmed, began).Sub(f.Promoted).Seconds())
		}
		recovery.Alone = !slices.ContainsFunc(x.Faults, func(other *Fault) bool {
			return other != f && other.From < f.Promoted.Add(RecoveryTarget) && other.To > f.From
		})
		found = append(found, recovery)
	}
	return found
}

// runsFrom returns the runs that started at t or later.
func (x *index) runsFrom(t Millis) []*Run {
	i, _ := slices.BinarySearchFunc(x.Runs, t, func(r *Run, t Millis) int { return cmp.Compare(r.Started, t) })
	return x.Runs[i:]
}

// Demand is the least that a run must have carried.
type Demand struct{ Jobs, Faults, Failovers int }

// shortfalls says why a history proves too little, even if it shows no breach.
func (x *index) shortfalls(found Findings, demand Demand) []string {
	short := []string{}
	unless := func(enough bool, format string, args ...any) {
		if !enough {
			short = append(short, fmt.Sprintf(format, args...))
		}
	}
	loaded := 0
	for _, f := range x.Faults {
		if runs := x.runsFrom(f.From.Add(-time.Second)); len(runs) > 0 && runs[0].Started <= f.From {
			loaded++
		}
	}
	unless(found.Jobs >= demand.Jobs, "%d jobs of %d were made", found.Jobs, demand.Jobs)
	unless(found.Faults >= demand.Faults, "%d faults of %d struck", found.Faults, demand.Faults)
	unless(len(found.Failovers) >= demand.Failovers, "%d failovers of %d took place", len(found.Failovers), demand.Failovers)
	unless(2*loaded >= found.Faults, "only %d faults of %d struck while jobs were starting", loaded, found.Faults)
	unless(found.Unanswered > 0, "no fault left a submit unanswered")
	unless(found.Interrupted > 0, "no fault cost a worker its lease")
	unless(len(x.Counts) > 0, "the store's counts were not read")
	for _, r := range found.Failovers {
		unless(r.Seconds != nil, "no job flowed after the fault %q", r.Fault)
	}
	for _, v := range found.Promises {
		unless(v.Cases > 0, "%s was not put to the test: there were no %s", v.Promise, v.Unit)
	}
	return short
}
