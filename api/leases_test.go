package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestALeaseIsGrantedRenewedAndReleased(t *testing.T) {
	onEachRedis(t, func(t *testing.T, n *node) {
		answer := n.poll("POST /v1/leases", `{"worker":"w2","wait":"60s"}`)
		path := n.submit(`{"kind":"k"}`)
		lease := (<-answer).is(201, "expires_in=30", "job.attempts=1", `job.state="running"`, `job.worker="w2"`, "job.errors=[]")
		held := lease.header.Get("Location")
		if held != "/v1/leases/"+lease.raw("lease") {
			t.Errorf("Location is %q", held)
		}
		n.do("PATCH "+held, `{"seconds":600}`).is(200, "expires_in=600", "lease="+lease.raw("lease"))
		n.do("PATCH "+held, "").is(200, "expires_in=600")
		n.do("GET "+held, "").is(200, "job.id="+lease.raw("job.id"))
		n.do("POST /v1/leases", `{"worker":"w3"}`).is(204)

		n.do("DELETE "+held, "").is(204)
		n.do("GET "+path, "").is(200, `state="waiting"`, "attempts=0")
		n.do("DELETE "+held, "").refused(409, job.ErrLeaseLost, "", "")
		n.do("PATCH "+held, "").refused(409, job.ErrLeaseLost, "", "")
		n.do("GET "+held, "").refused(404, job.ErrNotFound, "", "")
	})
}

func TestAPayloadIsUntouchedAndAnOlderLeaseIsFenced(t *testing.T) {
	const payload = `{"id":12345678901234567890,"price":1.10,"tags":[],"opts":{},"html":"<a>&","z":"\u00e9\/\ud800` + "\u2028" + `","id":1E+2}`
	onEachRedis(t, func(t *testing.T, n *node) {
		path := n.submit(`{"kind":"k","payload":` + payload + `}`)
		failed := n.lease().is(201, "job.payload="+payload)
		n.report(failed, `{"outcome":"failed","error":"busy","retry_in":0}`).is(204)

		expired := n.do("POST /v1/leases", `{"worker":"w","seconds":1,"wait":"60s"}`).is(201, "job.payload="+payload, "job.attempts=2")
		testbed.Eventually(t, "the lease to expire", func() bool { return n.do("GET /v1/leases/"+expired.raw("lease"), "").status == 404 })
		n.report(expired, `{"outcome":"succeeded"}`).refused(409, job.ErrLeaseLost, "", "")

		n.sweep()
		current := n.lease().is(201, "job.payload="+payload, "job.attempts=3", "job.errors.#=2")
		before := n.do("GET "+path, "").is(200, "payload="+payload)
		for _, older := range []reply{failed, expired} {
			if gjson.Parse(older.raw("lease")).Int() >= gjson.Parse(current.raw("lease")).Int() {
				t.Errorf("lease %s came before %s", older.raw("lease"), current.raw("lease"))
			}
			n.report(older, `{"outcome":"succeeded"}`).refused(409, job.ErrLeaseLost, "", "")
			n.do("PATCH /v1/leases/"+older.raw("lease"), "").refused(409, job.ErrLeaseLost, "", "")
		}
		if after := n.do("GET "+path, ""); after.body != before.body {
			t.Errorf("the job changed from %s to %s", before.body, after.body)
		}
	})
}

func TestRepeatsMakeOneLeaseAndOneResult(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		n.do("POST /v1/jobs/batch", batchOf(2, `{"kind":"k"}`)).is(200)
		const request = `{"worker":"w","seconds":600}`
		lease := n.do("POST /v1/leases", request, "Idempotency-Key: a").is(201)
		n.do("POST /v1/leases", request, "Idempotency-Key: a").is(201, "lease="+lease.raw("lease"), "job.attempts=1")
		n.hasWaiting(1)
		n.report(lease, `{"outcome":"succeeded","result":1}`).is(204)
		n.report(lease, `{"outcome":"succeeded","result":2}`).is(204)
		n.do("GET /v1/jobs/"+lease.raw("job.id"), "").is(200, "result=1", "attempts=1")
	})
}

func TestLeasesAndResultsGoInBatches(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		n.do("POST /v1/leases/batch", `{"worker":"w","count":5,"wait":"10ms"}`).is(200, "leases=[]")
		n.do("POST /v1/results/batch", `{"results":[]}`).is(200, "results=[]")
		n.do("POST /v1/jobs/batch", batchOf(4, `{"kind":"k","queue":"q"}`)).is(200)
		got := n.do("POST /v1/leases/batch", `{"worker":"w","seconds":600,"count":3,"queues":["q","empty","q"]}`).is(200, "leases.#=3")
		id := func(i int) string { return got.raw(fmt.Sprintf("leases.%d.job.id", i)) }
		item := func(job, lease int, rest string) string {
			return `{"job":` + id(job) + `,"lease":` + got.raw(fmt.Sprintf("leases.%d.lease", lease)) + "," + rest + "}"
		}

		n.do("POST /v1/results/batch", `{"results":[`+item(2, 2, `"outcome":"succeeded"`)+`,{"job":1}]}`).
			refused(400, job.ErrInvalid, "results[1].lease", "required")
		n.do("POST /v1/results/batch", `{"results":[`+strings.Join([]string{
			item(0, 0, `"outcome":"Snoozed","retry_in":"1h"`),
			item(2, 1, `"outcome":"succeeded"`),
			item(1, 1, `"outcome":"failed","error":`+textOf(5000)),
		}, ",")+`]}`).is(200, "results.0={}", `results.1.error.code="lease_lost"`, "results.1.error.status=409", "results.2={}")
		n.do("GET /v1/jobs/"+id(0), "").is(200, `state="waiting"`, "attempts=0")
		n.do("GET /v1/jobs/"+id(1), "").is(200, `state="waiting"`, "attempts=1", "errors.0.error="+textOf(job.MaxErrorBytes+2))
		n.do("GET /v1/jobs/"+id(2), "").is(200, `state="running"`)
	})
}

func TestBadLeaseRequestsAndReportsChangeNothing(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		path := n.submit(`{"kind":"k"}`)
		n.do("POST /v1/leases", `{}`).refused(400, job.ErrInvalid, "worker", "required")
		n.do("POST /v1/leases/batch", `{"worker":"w","count":1001}`).refused(400, job.ErrInvalid, "count", "1 to 1000")
		for _, c := range [][3]string{
			{`"seconds":0`, "seconds", "1 to 43200"},
			{`"seconds":43201`, "seconds", "1 to 43200"},
			{`"wait":5`, "wait", "needs a unit"},
			{`"wait":"61s"`, "wait", "at most 60s"},
			{`"queue":"a"`, "queue", `did you mean "queues"?`},
			{`"queues":[]`, "queues", "at least one"},
			{`"queues":["a","*"]`, "queues[1]", "holds '*'"},
			{`"queues":[` + strings.Repeat(`"a",`, 1000) + `"a"]`, "queues", "at most 1000"},
			{`"count":2`, "count", "unknown field"},
		} {
			n.do("POST /v1/leases", `{"worker":"w",`+c[0]+`}`).refused(400, job.ErrInvalid, c[1], c[2])
		}

		lease := n.lease().is(201, "job.attempts=1")
		for _, c := range [][3]string{
			{``, "outcome", "required"},
			{`{"outcome":"released"}`, "outcome", "succeeded, failed or snoozed"},
			{`{"outcome":"snoozed"}`, "retry_in", "needs its length"},
			{`{"outcome":"succeeded","error":"x"}`, "error", "goes with the outcome failed"},
			{`{"outcome":"succeeded","retry_in":"1s"}`, "retry_in", "failed or snoozed"},
			{`{"outcome":"failed","result":1}`, "result", "goes with the outcome succeeded"},
			{`{"outcome":"failed","permanent":"maybe"}`, "permanent", "true or false"},
			{`{"outcome":"succeeded","checkpoint":{}}`, "checkpoint", "failed or snoozed"},
		} {
			n.report(lease, c[0]).refused(400, job.ErrInvalid, c[1], c[2])
		}
		n.report(lease, `{"outcome":"succeeded","result":`+textOf(job.MaxResultBytes+1)+`}`).refused(413, job.ErrTooLarge, "result", "64 KiB")
		n.do("PATCH /v1/leases/"+lease.raw("lease"), `{"progress":50}`).refused(400, job.ErrInvalid, "progress", "0 to 1")
		n.do("GET "+path, "").is(200, `state="running"`)
		n.report(lease, `{"outcome":"succeeded","error":"","permanent":false,"result":`+textOf(job.MaxResultBytes)+`}`).is(204)
	})
}
