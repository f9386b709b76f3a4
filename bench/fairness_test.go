package bench

import (
	"testing"
	"time"
)

func TestFairness_AccountsForEveryJobWithoutDrainingTheFlood(t *testing.T) {
	t.Parallel()
	// The flood alone would take the slots 200 s.
	res, err := Run(t.Context(), Config{Scenario: "fairness", Jobs: 10_000, Workers: 10, Work: 200 * time.Millisecond, Tenants: 1, Nodes: 2})
	if err != nil || res.Broken() != nil || len(res.Waits) != 3 {
		t.Fatalf("got %+v, %v", res, err)
	}
	if flood := res.Waits[0]; res.Left == 0 || flood.Started+res.Left != 10_000 || res.Completed+res.Left != res.Jobs {
		t.Errorf("the counts do not add up: %+v", res)
	}
	for _, wait := range res.Waits[1:] {
		if wait.Started != trickleJobs {
			t.Errorf("a trickle did not get through: %+v", wait)
		}
	}
}

func TestFairness_CountsAsLeftOnlyFloodJobsThatRedisHolds(t *testing.T) {
	t.Parallel()
	type counts struct{ left, lost, floodStarted, floodAhead int }
	for waiting, want := range map[int]counts{
		6:  {6, trickleJobs - 1, 4, 2},
		4:  {4, trickleJobs + 1, 4, 2}, // two of the flood have vanished
		30: {6, trickleJobs - 1, 4, 2}, // the trickle is stuck
	} {
		// Jobs 0 to 9 are the flood, and job 10 is the first of the trickle.
		tr := newTraffic(10, 0, newRecorder)
		runJobs := func(indexes ...int) {
			for _, index := range indexes {
				tr.rec.start(marshalPayload(t, index, time.Now()), time.Time{}, time.Now())
				tr.rec.end()
			}
		}
		runJobs(0)
		tr.mark(10).sent.Store(tr.floodStarts.Load())
		runJobs(1, 2, 10, 3)

		var res Result
		tr.fill(&res, 5, waiting)
		got := counts{res.Left, res.Lost, res.Waits[0].Started, res.Waits[1].FloodAhead}
		if got != want {
			t.Errorf("with %d waiting: got %+v, want %+v", waiting, got, want)
		}
	}
}
