package api_test

import (
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/stats"
)

func TestHistoryHasAPointForEachStepOfItsSpan(t *testing.T) {
	onEachRedis(t, func(t *testing.T, n *node) {
		n.do("GET /v1/history", "").is(200, `span="hour"`, `step="60s"`, "points.#=60", "points.0.started=0", "failing=[]")

		var tally stats.Counters
		tally.Started("q", 12*time.Millisecond, 10)
		tally.Ended(store.Ended{Kind: "a", Outcome: job.OutcomeFailed, Jobs: 10})
		if err := stats.New(n.store).AddCounters(t.Context(), &tally); err != nil {
			t.Fatal(err)
		}
		n.do("GET /v1/history?span=Day", "").is(200, `span="day"`, `step="900s"`, "points.#=96",
			`points.#(started>0).lateness_ms={"p50":12,"p99":12,"max":12}`, `failing=[{"kind":"a","succeeded":0,"failed":10,"dead":0}]`)
		n.do("GET /v1/history?span=week", "").refused(400, job.ErrInvalid, "span", "hour or day")
	})
}
