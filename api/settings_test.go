package api_test

import (
	"fmt"
	"net/url"
	"strconv"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
)

func TestATenantHasItsOwnSettingsOrElseTheDefaults(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		n.do("GET /v1/tenants/acme", "").is(200, `name="acme"`, "max_running=null", "rate=null", "burst=1", "weight=1",
			"max_waiting=null", "paused=false", "own=[]", "jobs.waiting=0")
		n.do("PATCH /v1/tenant-defaults", `{"max_running":5,"rate":0.25,"paused":true}`).is(200, "max_running=5", "rate=0.25", "weight=1")
		n.do("PATCH /v1/tenants/acme", `{"max_running":"0","weight":3.0,"paused":false}`).
			is(200, "max_running=0", "rate=0.25", "weight=3", "paused=false", `own=["max_running","weight","paused"]`)
		n.do("PATCH /v1/tenants/acme", `{"max_running":null}`).is(200, "max_running=5", "weight=3")
		n.do("GET /v1/tenant-defaults", "").is(200, "max_running=5", "paused=true")

		n.submit(`{"kind":"k","tenant":"acme","delay":"1h"}`)
		n.submit(`{"kind":"k","tenant":"other"}`)
		n.do("POST /v1/leases", `{"worker":"w"}`).is(204)
		n.do("GET /v1/tenants", "").is(200, `tenants.#.name=["acme","other"]`, "tenants.#.jobs.waiting=[1,1]", "tenants.#.jobs.due=[0,1]", "next=null")
	})
}

func TestASettingThatMakesNoSenseIsRefusedAndChangesNothing(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		for _, c := range []struct{ field, value, cause string }{
			{"max_running", "-1", "0"}, {"max_running", "1.5", "whole"}, {"max_waiting", "-3", "0"},
			{"weight", "0", "1 to 1000"}, {"weight", "1001", "1 to 1000"}, {"burst", "0", "from 1"},
			{"rate", "0", "use paused"}, {"rate", "-1", "0"}, {"rate", `"10/s"`, "number"}, {"rate", "1e9", "1000000"},
			{"maxRunning", "1", "max_running"},
		} {
			for _, path := range []string{"/v1/tenants/acme", "/v1/tenant-defaults"} {
				n.do("PATCH "+path, fmt.Sprintf(`{"paused":true,%q:%s}`, c.field, c.value)).refused(400, job.ErrInvalid, c.field, c.cause)
			}
		}
		n.do("GET /v1/tenants/acme", "").is(200, "paused=false")
		n.do("PATCH /v1/queues/q", `{"weight":2}`).refused(400, job.ErrInvalid, "weight", "")
		n.do("PATCH /v1/queues/a%20b", `{"paused":true}`).refused(400, job.ErrInvalid, "name", "A-Z")
		n.do("GET /v1/tenants/a%0Ab", "").refused(400, job.ErrInvalid, "name", "control")
		n.do("GET /v1/tenants/a/b", "").refused(404, job.ErrNotFound, "", "%2F")
		n.do("GET /v1/tenants?limit=1001", "").refused(400, job.ErrInvalid, "limit", "1000")
		n.do("GET /v1/tenants?cursor=!", "").refused(400, job.ErrInvalid, "cursor", "earlier page")
	})
}

func TestANameInAPathIsUnescapedOnce(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		for _, name := range []string{"a/b", "a%b", "a%2Fb", "a b", "a+b", "org:12", "{x}", "Müller & Co", "a/"} {
			n.submit(`{"kind":"k","tenant":` + strconv.Quote(name) + `}`)
			for _, end := range []string{"", "/"} {
				n.do("GET /v1/tenants/"+url.PathEscape(name)+end, "").is(200, "name="+strconv.Quote(name), "jobs.waiting=1")
			}
		}
	})
}

func TestAFullTenantGets429(t *testing.T) {
	onEachRedis(t, func(t *testing.T, n *node) {
		n.do("PATCH /v1/tenants/default", `{"max_waiting":1}`).is(200)
		n.submit(`{"kind":"k","key":"first"}`)
		full := n.do("POST /v1/jobs", `{"kind":"k"}`)
		full.refused(429, job.ErrTenantFull, "", "max_waiting")
		if full.header.Get("Retry-After") == "" {
			t.Error("no Retry-After")
		}
		n.do("POST /v1/jobs", `{"kind":"k","key":"first"}`).is(200, "duplicate=true")
	})
}

func TestQueuesAndWorkersShowWhatTheyHave(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		n.do("GET /v1/workers", "").is(200, "workers=[]")
		n.do("PATCH /v1/queues/mail", `{"paused":true,"rate":2.5,"burst":10}`).is(200, "paused=true", "rate=2.5", "burst=10")
		n.submit(`{"kind":"k","queue":"mail"}`)
		n.submit(`{"kind":"k"}`)
		lease := n.lease()
		n.do("GET /v1/queues", "").is(200, `queues.#.name=["default","mail"]`, "queues.#.jobs.running=[1,0]", "queues.#.jobs.due=[0,1]")
		n.do("GET /v1/workers", "").is(200, `workers.#.name=["w"]`, `workers.0.queues=["default"]`, "workers.0.running=1", "workers.0.slots=null")
		n.report(lease, `{"outcome":"succeeded"}`).is(204)
		n.do("GET /v1/workers", "").is(200, "workers.0.running=0")
		n.do("PATCH /v1/queues/mail", `{"paused":null,"rate":null}`).is(200, "paused=false", "rate=null", "burst=10")
	})
}
