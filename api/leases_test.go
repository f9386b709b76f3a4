package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestLeases_GrantedRenewedAndReleased(t *testing.T) {
	onEachRedis(t, func(t *testing.T, f *fixture) {
		answer := f.poll("POST /v1/leases", `{"worker":"w2","wait":"60s"}`)
		path := f.submit(`{"kind":"k"}`)
		lease := (<-answer).expect(201, "expires_in=30", "job.attempts=1", `job.state="running"`, `job.worker="w2"`, "job.errors=[]")
		leasePath := lease.header.Get("Location")
		if leasePath != "/v1/leases/"+lease.raw("lease") {
			t.Errorf("Location is %q", leasePath)
		}
		f.do("PATCH "+leasePath, `{"seconds":600}`).expect(200, "expires_in=600", "lease="+lease.raw("lease"))
		f.do("PATCH "+leasePath, "").expect(200, "expires_in=600")
		f.do("GET "+leasePath, "").expect(200, "job.id="+lease.raw("job.id"))
		f.do("POST /v1/leases", `{"worker":"w3"}`).expect(204)

		f.do("DELETE "+leasePath, "").expect(204)
		f.do("GET "+path, "").expect(200, `state="waiting"`, "attempts=0")
		f.do("DELETE "+leasePath, "").expectProblem(409, job.ErrLeaseLost, "", "")
		f.do("PATCH "+leasePath, "").expectProblem(409, job.ErrLeaseLost, "", "")
		f.do("GET "+leasePath, "").expectProblem(404, job.ErrNotFound, "", "")
	})
}

func TestLeases_PayloadIsUntouchedAndOlderLeasesAreFenced(t *testing.T) {
	const payload = `{"id":12345678901234567890,"price":1.10,"tags":[],"opts":{},"html":"<a>&","z":"\u00e9\/\ud800` + "\u2028" + `","id":1E+2}`
	onEachRedis(t, func(t *testing.T, f *fixture) {
		path := f.submit(`{"kind":"k","payload":` + payload + `}`)
		failed := f.lease().expect(201, "job.payload="+payload)
		f.report(failed, `{"outcome":"failed","error":"busy","retry_in":0}`).expect(204)

		expired := f.do("POST /v1/leases", `{"worker":"w","seconds":1,"wait":"60s"}`).expect(201, "job.payload="+payload, "job.attempts=2")
		testbed.Eventually(t, "the lease to expire", func() bool { return f.do("GET /v1/leases/"+expired.raw("lease"), "").status == 404 })
		f.report(expired, `{"outcome":"succeeded"}`).expectProblem(409, job.ErrLeaseLost, "", "")

		f.startDispatcher()
		current := f.lease().expect(201, "job.payload="+payload, "job.attempts=3", "job.errors.#=2")
		before := f.do("GET "+path, "").expect(200, "payload="+payload)
		for _, older := range []reply{failed, expired} {
			if gjson.Parse(older.raw("lease")).Int() >= gjson.Parse(current.raw("lease")).Int() {
				t.Errorf("lease %s came before %s", older.raw("lease"), current.raw("lease"))
			}
			f.report(older, `{"outcome":"succeeded"}`).expectProblem(409, job.ErrLeaseLost, "", "")
			f.do("PATCH /v1/leases/"+older.raw("lease"), "").expectProblem(409, job.ErrLeaseLost, "", "")
		}
		if after := f.do("GET "+path, ""); after.body != before.body {
			t.Errorf("the job changed from %s to %s", before.body, after.body)
		}
	})
}

func TestLeases_RetriesMakeOneLeaseAndOneResult(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		f.do("POST /v1/jobs/batch", batchOf(2, `{"kind":"k"}`)).expect(200)
		const request = `{"worker":"w","seconds":600}`
		lease := f.do("POST /v1/leases", request, "Idempotency-Key: a").expect(201)
		f.do("POST /v1/leases", request, "Idempotency-Key: a").expect(201, "lease="+lease.raw("lease"), "job.attempts=1")
		f.expectWaiting(1)
		f.report(lease, `{"outcome":"succeeded","result":1}`).expect(204)
		f.report(lease, `{"outcome":"succeeded","result":2}`).expect(204)
		f.do("GET /v1/jobs/"+lease.raw("job.id"), "").expect(200, "result=1", "attempts=1")
	})
}

func TestLeases_AndResultsGoInBatches(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		f.do("POST /v1/leases/batch", `{"worker":"w","count":5,"wait":"10ms"}`).expect(200, "leases=[]")
		f.do("POST /v1/results/batch", `{"results":[]}`).expect(200, "results=[]")
		f.do("POST /v1/jobs/batch", batchOf(4, `{"kind":"k","queue":"q"}`)).expect(200)
		got := f.do("POST /v1/leases/batch", `{"worker":"w","seconds":600,"count":3,"queues":["q","empty","q"]}`).expect(200, "leases.#=3")
		id := func(i int) string { return got.raw(fmt.Sprintf("leases.%d.job.id", i)) }
		item := func(job, lease int, rest string) string {
			return `{"job":` + id(job) + `,"lease":` + got.raw(fmt.Sprintf("leases.%d.lease", lease)) + "," + rest + "}"
		}

		f.do("POST /v1/results/batch", `{"results":[`+item(2, 2, `"outcome":"succeeded"`)+`,{"job":1}]}`).
			expectProblem(400, job.ErrInvalid, "results[1].lease", "required")
		f.do("POST /v1/results/batch", `{"results":[`+strings.Join([]string{
			item(0, 0, `"outcome":"Snoozed","retry_in":"1h"`),
			item(2, 1, `"outcome":"succeeded"`),
			item(1, 1, `"outcome":"failed","error":`+textOf(5000)),
		}, ",")+`]}`).expect(200, "results.0={}", `results.1.error.code="lease_lost"`, "results.1.error.status=409", "results.2={}")
		f.do("GET /v1/jobs/"+id(0), "").expect(200, `state="waiting"`, "attempts=0")
		f.do("GET /v1/jobs/"+id(1), "").expect(200, `state="waiting"`, "attempts=1", "errors.0.error="+textOf(job.MaxErrorBytes+2))
		f.do("GET /v1/jobs/"+id(2), "").expect(200, `state="running"`)
	})
}

func TestLeases_BadRequestsAndReportsChangeNothing(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		path := f.submit(`{"kind":"k"}`)
		f.do("POST /v1/leases", `{}`).expectProblem(400, job.ErrInvalid, "worker", "required")
		f.do("POST /v1/leases/batch", `{"worker":"w","count":1001}`).expectProblem(400, job.ErrInvalid, "count", "1 to 1000")
		for _, c := range []badInput{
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
			f.do("POST /v1/leases", `{"worker":"w",`+c.input+`}`).expectProblem(400, job.ErrInvalid, c.field, c.cause)
		}

		lease := f.lease().expect(201, "job.attempts=1")
		for _, c := range []badInput{
			{``, "outcome", "required"},
			{`{"outcome":"released"}`, "outcome", "succeeded, failed or snoozed"},
			{`{"outcome":"snoozed"}`, "retry_in", "needs its length"},
			{`{"outcome":"succeeded","error":"x"}`, "error", "goes with the outcome failed"},
			{`{"outcome":"succeeded","retry_in":"1s"}`, "retry_in", "failed or snoozed"},
			{`{"outcome":"failed","result":1}`, "result", "goes with the outcome succeeded"},
			{`{"outcome":"failed","permanent":"maybe"}`, "permanent", "true or false"},
			{`{"outcome":"succeeded","checkpoint":{}}`, "checkpoint", "failed or snoozed"},
		} {
			f.report(lease, c.input).expectProblem(400, job.ErrInvalid, c.field, c.cause)
		}
		f.report(lease, `{"outcome":"succeeded","result":`+textOf(job.MaxResultBytes+1)+`}`).expectProblem(413, job.ErrTooLarge, "result", "64 KiB")
		f.do("PATCH /v1/leases/"+lease.raw("lease"), `{"progress":50}`).expectProblem(400, job.ErrInvalid, "progress", "0 to 1")
		f.do("GET "+path, "").expect(200, `state="running"`)
		f.report(lease, `{"outcome":"succeeded","error":"","permanent":false,"result":`+textOf(job.MaxResultBytes)+`}`).expect(204)
	})
}
