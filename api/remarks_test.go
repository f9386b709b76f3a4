package api_test

import (
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func (r reply) expectRemark(words string) {
	r.t.Helper()
	if !strings.Contains(r.raw("remarks"), words) {
		r.t.Errorf("%s: got the remarks %s, want %q", r.request, r.raw("remarks"), words)
	}
}

func TestRemarks_ComeWithPutsPreviewsAndSubmits(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AnyRedis(t))
	f.do("PUT /v1/schedules/s", `{"cron":"0 30 8 ? * 2-6","missed":"once","job":{"kind":"k"}}`).expect(201).expectRemark("Quartz")
	f.do("GET /v1/schedules/s", "").expect(200).expectRemark("Quartz")
	f.do("POST /v1/cron/preview", `{"cron":"0 9 */2 * MON Asia/Tokyo"}`).expect(200, `zone="Asia/Tokyo"`).expectRemark("crontab")
	f.do("POST /v1/cron/preview", `{"cron":"0 9 */2 * MON","days":"both"}`).expect(200, "remarks=")
	f.do("POST /v1/cron/preview", `{"cron":"0 17 ? * * *"}`).expectProblem(400, job.ErrInvalid, "cron", "the year")
	f.do("POST /v1/jobs", `{"kind":"k","tenant":"acme "}`).expect(201).expectRemark("ends with a space")
	f.do("POST /v1/jobs", `{"kind":"k","tenant":"Acme Ltd"}`).expect(201, "remarks=")
}

func TestCauses_AProducerSeesOnlyItsTenants(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AnyRedis(t))
	for _, tenant := range []string{"acme", "acme", "other"} {
		f.submit(`{"kind":"k","tenant":"` + tenant + `"}`)
		f.report(f.lease(), `{"outcome":"failed","permanent":true,"error":"panic: no \"`+tenant+`\"\n\ngoroutine 1"}`).expect(204)
	}
	guarded, _ := f.withTokens()
	asAcme := guarded.token(`{"name":"p","role":"producer","tenant":"acme"}`)
	guarded.do("GET /v1/causes", "", asAcme).expect(200, "causes.#=1", "causes.0.count=2", `causes.0.title="panic: no \"acme\""`)
	guarded.do("GET /v1/causes?tenant=other", "", asAcme).expect(403)
	guarded.do("GET /v1/causes", "", asAdmin).expect(200, "causes.0.count=3")
}

func TestLeases_AWaitEndsWhenTheJobIsCancelled(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		path := f.submit(`{"kind":"k"}`)
		lease := "/v1/leases/" + f.lease().raw("lease")
		f.do("GET "+lease+"?wait=1ms", "").expect(200)
		waiting := f.poll("GET "+lease+"?wait=60s", "")
		f.do("DELETE "+path+"?force=true", "").expect(204)
		(<-waiting).expect(404, "cancelled=true")
		f.do("PATCH "+lease, "").expect(409, `code="lease_lost"`, "cancelled=true")
	})
}
