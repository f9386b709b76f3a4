package api_test

import (
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/tokens"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestTokens_ShownOnceAndValidOnEveryNodeUntilRevoked(t *testing.T) {
	onEachRedis(t, func(t *testing.T, direct *fixture) {
		first, _ := direct.withTokens()
		second, _ := direct.withTokens()
		kept := first.token(`{"name":"kept","role":"viewer"}`)
		viewer := first.token(`{"name":"a/b","role":"Viewer"}`)
		second.do("GET /v1/whoami", "", viewer).expect(200, `name="a/b"`, `role="viewer"`, "token=")
		second.do("GET /v1/tokens?limit=1", "", asAdmin).expect(200, `tokens.#.name=["a/b"]`, "tokens.0.token=", "tokens.0.hash=")
		stored, err := tokens.New(direct.store).List(t.Context())
		if err != nil || len(stored) != 2 || stored[0].Secret != "" || strings.Contains(viewer, stored[0].Hash) {
			t.Errorf("stored: %+v, %v", stored, err)
		}
		first.do("POST /v1/tokens", `{"name":"a/b","role":"admin"}`, asAdmin).expectProblem(409, job.ErrKeyConflict, "name", "already")

		first.do("DELETE /v1/tokens/a%2Fb", "", asAdmin).expect(204)
		first.do("GET /v1/stats", "", viewer).expectProblem(401, job.ErrUnauthorized, "", "revoked")
		first.token(`{"name":"a/b","role":"viewer"}`)
		testbed.Eventually(t, "the other node to refuse it", func() bool { return second.do("GET /v1/stats", "", viewer).status == 401 })
		second.do("GET /v1/stats", "", kept).expect(200)
		first.do("DELETE /v1/tokens/nobody", "", asAdmin).expectProblem(404, job.ErrNotFound, "", "nobody")
	})
}

func TestTokens_BadOnesAndBadRequestsAreRefused(t *testing.T) {
	t.Parallel()
	f, _ := newFixture(t, testbed.AnyRedis(t)).withTokens()
	for _, c := range []badInput{
		{`{"role":"admin"}`, "name", "required"},
		{`{"name":"a"}`, "role", "required"},
		{`{"name":"a","role":"root"}`, "role", "producer"},
		{`{"name":"a","role":"admin","tenant":"acme"}`, "tenant", "only a producer"},
		{`{"name":"a","role":"producer","tenant":""}`, "tenant", "empty"},
	} {
		f.do("POST /v1/tokens", c.input, asAdmin).expectProblem(400, job.ErrInvalid, c.field, c.cause)
	}
	for _, header := range []string{"Accept: */*", "Authorization: Bearer", "Authorization: the-admin-token", "Authorization: Bearer the-admin-toke"} {
		r := f.do("GET /v1/no-such-route", "", header)
		r.expectProblem(401, job.ErrUnauthorized, "", "token")
		r.expectHeader("WWW-Authenticate")
	}
	f.do("GET /v1/tokens", "", "Authorization: bearer  the-admin-token", "Host: jobs.example").expect(200, "tokens=[]")
}

func TestTokens_GoWithTheirTenantAndRevokingEndsAPoll(t *testing.T) {
	onEachRedis(t, func(t *testing.T, direct *fixture) {
		f, _ := direct.withTokens()
		acme := f.token(`{"name":"acme","role":"producer","tenant":"acme"}`)
		globex := f.token(`{"name":"globex","role":"producer","tenant":"globex"}`)
		direct.do("DELETE /v1/tenants/acme", "").expect(202)
		testbed.Eventually(t, "its token to be refused", func() bool { return f.do("GET /v1/whoami", "", acme).status == 401 })

		path := f.submit(`{"kind":"k"}`, globex)
		polled := f.poll("GET "+path+"?wait=60s", "", globex)
		direct.do("DELETE /v1/tokens/globex", "").expect(204)
		(<-polled).expectProblem(401, job.ErrUnauthorized, "", "revoked")
	})
}

func TestTokens_NotTrustedByANodeCutOffFromRedis(t *testing.T) {
	t.Parallel()
	proxy := testbed.Proxy(t, testbed.AnyRedis(t))
	f, _ := newFixture(t, proxy.URL).withTokens()
	viewer := f.token(`{"name":"v","role":"viewer"}`)
	f.do("GET /v1/whoami", "", viewer).expect(200)
	proxy.Cut()
	testbed.Eventually(t, "a 503", func() bool { return f.do("GET /v1/whoami", "", viewer).status == 503 })
	f.do("GET /metrics", "", viewer).expect(200)
	proxy.Mend()
	testbed.Eventually(t, "the token to work again", func() bool { return f.do("GET /v1/whoami", "", viewer).status == 200 })
}
