package bench

import (
	"encoding/json"
	"slices"
	"testing"
	"time"
)

func TestFairnessAccountsForEveryJobWithoutDrainingTheFlood(t *testing.T) {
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

func TestOnlyFloodJobsThatRedisStillHoldsCountAsLeft(t *testing.T) {
	t.Parallel()
	for waiting, want := range map[int]struct{ left, lost int }{
		6:  {6, trickleJobs - 1},
		4:  {4, trickleJobs + 1}, // two of the flood have vanished
		30: {6, trickleJobs - 1}, // the trickle is stuck
	} {
		tr := newTraffic(10, 0, newRecorder)
		run := func(indexes ...int) {
			for _, index := range indexes {
				raw, _ := json.Marshal(newPayload(index, time.Now()))
				tr.rec.start(raw, time.Time{}, time.Now())
				tr.rec.end()
			}
		}
		run(0)
		tr.marks[0].sent.Store(tr.floodStarts.Load())
		run(1, 2, 10, 3)

		var res Result
		tr.tally(&res, 5, waiting)
		got := []int{res.Left, res.Lost, res.Waits[0].Started, res.Waits[1].FloodAhead}
		if want := []int{want.left, want.lost, 4, 2}; !slices.Equal(got, want) {
			t.Errorf("with %d waiting: got left, lost, started and ahead %v, want %v", waiting, got, want)
		}
	}
}
