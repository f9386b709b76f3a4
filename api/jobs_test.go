package api_test

import (
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestAWaitingJobCanBeEdited(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		path := n.submit(`{"kind":"k","payload":1}`)
		n.do("PATCH "+path, `{"run_at":"2040-01-01 10:00","zone":"Europe/Berlin","priority":"Low","payload":null}`).
			is(200, `run_at="2040-01-01T09:00:00.000Z"`, `priority="low"`, "payload=1")
		n.do("POST /v1/leases", `{"worker":"w"}`).is(204)
		n.do("PATCH "+path, `{"kind":"other"}`).refused(400, job.ErrInvalid, "kind", "unknown field")
		n.do("PATCH "+path, `{}`).refused(400, job.ErrInvalid, "", "nothing to change")

		n.do("PATCH "+path, `{"delay":0,"queue":"q","payload":{"a": "<"},"max_attempts":2}`).is(200, `queue="q"`, `priority="low"`)
		n.do("POST /v1/leases", `{"worker":"w","seconds":600,"queues":["q"],"wait":"60s"}`).is(201, `job.payload={"a":"<"}`, "job.max_attempts=2")
		n.do("PATCH "+path, `{"delay":"1h"}`).refused(409, job.ErrWrongState, "", "running")
	})
}

func TestAJobIsCancelledByIDOrKey(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		byID, byKey := n.submit(`{"kind":"k"}`), n.submit(`{"kind":"k","tenant":"a/b & c","key":"ü+1"}`)
		n.do("DELETE /v1/jobs?key=%C3%BC%2B1", "").refused(404, job.ErrNotFound, "", "default")
		for range 2 {
			n.do("DELETE "+byID, "").is(204)
			n.do("DELETE /v1/jobs?key=%C3%BC%2B1&tenant=a%2Fb+%26+c", "").is(204)
		}
		n.do("GET "+byID, "").is(200, `state="cancelled"`)
		n.do("GET "+byKey, "").is(200, `state="cancelled"`)
		n.do("POST /v1/leases", `{"worker":"w"}`).is(204)
	})
}

func TestAForceCancelledJobStaysCancelled(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		path := n.submit(`{"kind":"k"}`)
		lease := n.lease()
		n.do("DELETE "+path, "").refused(409, job.ErrWrongState, "", "force")
		n.do("DELETE "+path+"?force=True", "").is(204)
		n.report(lease, `{"outcome":"failed","error":"interrupted"}`).refused(409, job.ErrLeaseLost, "", "")
		n.do("GET "+path, "").is(200, `state="cancelled"`)
	})
}

func TestADeadJobIsReplayedWithItsErrors(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		path := n.submit(`{"kind":"k","expires_after":"1h"}`)
		n.do("POST "+path+"/replay", "").refused(409, job.ErrWrongState, "", "waiting")
		n.report(n.lease(), `{"outcome":"failed","error":"no such user","permanent":true}`).is(204)
		n.do("GET "+path, "").is(200, `state="dead"`)
		n.do("POST "+path+"/replay", "").is(200, `state="waiting"`, "attempts=0", "expires_at=null", `errors.0.error="no such user"`)
		n.lease().is(201, "job.attempts=1")
	})
}

func TestAJobThatNobodyStartsExpires(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		n.sweep()
		n.do("GET "+n.submit(`{"kind":"k","expires_after":"10ms"}`)+"?wait=60s", "").is(200, `state="expired"`)
	})
}

// poll starts a long poll and returns once the node has it.
func (n *node) poll(route, body string) <-chan reply {
	testbed.Eventually(n.t, "earlier requests to end", func() bool { return n.serving.Load() == 0 })
	answer := make(chan reply, 1)
	go func() { answer <- n.do(route, body) }()
	testbed.Eventually(n.t, "the poll to arrive", func() bool { return n.serving.Load() == 1 })
	return answer
}

func TestWaitHoldsOnUntilTheJobHasFinished(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		path := n.submit(`{"kind":"k"}`)
		n.do("GET "+path+"?wait=10ms", "").is(200, `state="waiting"`)
		answer := n.poll("GET "+path+"?wait=60s", "")
		n.report(n.lease(), `{"outcome":"succeeded","result":{"n": 1.10,"s":"<&>"}}`).is(204)
		(<-answer).is(200, `state="succeeded"`, `result={"n":1.10,"s":"<&>"}`, `worker="w"`)
	})
}

func TestStatsCountEveryState(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		n.do("DELETE "+n.submit(`{"kind":"k"}`), "").is(204)
		n.submit(`{"kind":"k","delay":"1h"}`)
		n.do("POST /v1/jobs/batch", batchOf(4, `{"kind":"k","max_attempts":1}`)).is(200)
		n.report(n.lease(), `{"outcome":"succeeded"}`).is(204)
		n.report(n.lease(), `{"outcome":"failed"}`).is(204)
		n.lease()
		n.do("GET /v1/stats", "").is(200, `jobs={"waiting":2,"due":1,"running":1,"succeeded":1,"dead":1,"cancelled":1,"expired":0}`)
	})
}
