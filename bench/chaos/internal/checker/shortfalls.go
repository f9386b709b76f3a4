package checker

import (
	"fmt"
	"time"
)

// Minimum is the least that a run must have had to count.
type Minimum struct{ Jobs, Faults, Failovers int }

// shortfalls says why a history proves too little, even if it shows no breach.
func (x *index) shortfalls(found Findings, minimum Minimum) []string {
	shortfalls := []string{}
	require := func(enough bool, format string, args ...any) {
		if !enough {
			shortfalls = append(shortfalls, fmt.Sprintf(format, args...))
		}
	}
	underLoad := x.faultsUnderLoad()
	require(found.Jobs >= minimum.Jobs, "%d jobs of %d were made", found.Jobs, minimum.Jobs)
	require(found.Faults >= minimum.Faults, "%d faults of %d struck", found.Faults, minimum.Faults)
	require(len(found.Failovers) >= minimum.Failovers, "%d failovers of %d took place", len(found.Failovers), minimum.Failovers)
	require(2*underLoad >= found.Faults, "only %d faults of %d struck while jobs were starting", underLoad, found.Faults)
	require(found.Unanswered > 0, "no fault left a submit unanswered")
	require(found.Interrupted > 0, "no fault cost a worker its lease")
	require(len(x.Counts) > 0, "the store's counts were not read")
	for _, r := range found.Failovers {
		require(r.Seconds != nil, "no job flowed after the fault %q", r.Fault)
	}
	for _, v := range found.Promises {
		require(v.Cases > 0, "%s was not put to the test: there were no %s", v.Promise, v.Unit)
	}
	return shortfalls
}

// faultsUnderLoad counts the faults that began within a second after some job had started.
func (x *index) faultsUnderLoad() (count int) {
	for _, f := range x.Faults {
		runs := x.runsFrom(f.From.Add(-time.Second))
		if len(runs) > 0 && runs[0].Started <= f.From {
			count++
		}
	}
	return count
}
