package api_test

import (
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/stats"
)

func TestHistory_HasAPointForEachStep(t *testing.T) {
	onEachRedis(t, func(t *testing.T, f *fixture) {
		f.do("GET /v1/history", "").expect(200, `span="hour"`, `step="60s"`, "points.#=60", "points.0.started=0", "failing=[]")

		var counters stats.Counters
		counters.Started("q", 12*time.Millisecond, 10)
		counters.Ended(store.Ended{Kind: "a", Outcome: job.OutcomeFailed, Jobs: 10})
		if err := stats.New(f.store).AddCounters(t.Context(), &counters); err != nil {
			t.Fatal(err)
		}
		f.do("GET /v1/history?span=Day", "").expect(200, `span="day"`, `step="900s"`, "points.#=96",
			`points.#(started>0).lateness_ms={"p50":12,"p99":12,"max":12}`, `failing=[{"kind":"a","succeeded":0,"failed":10,"dead":0}]`)
		f.do("GET /v1/history?span=week", "").expectProblem(400, job.ErrInvalid, "span", "hour or day")
	})
}
