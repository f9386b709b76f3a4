package api_test

import (
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/tokens"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestATokenIsShownOnceAndHoldsOnEveryNodeUntilRevoked(t *testing.T) {
	onEachRedis(t, func(t *testing.T, open *node) {
		first, _ := open.guarded()
		second, _ := open.guarded()
		kept := first.token(`{"name":"kept","role":"viewer"}`)
		bearer := first.token(`{"name":"a/b","role":"Viewer"}`)
		second.do("GET /v1/whoami", "", bearer).is(200, `name="a/b"`, `role="viewer"`, "token=")
		second.do("GET /v1/tokens?limit=1", "", asAdmin).is(200, `tokens.#.name=["a/b"]`, "tokens.0.token=", "tokens.0.hash=")
		stored, err := tokens.New(open.store).List(t.Context())
		if err != nil || len(stored) != 2 || stored[0].Secret != "" || strings.Contains(bearer, stored[0].Hash) {
			t.Errorf("stored: %+v, %v", stored, err)
		}
		first.do("POST /v1/tokens", `{"name":"a/b","role":"admin"}`, asAdmin).refused(409, job.ErrKeyConflict, "name", "already")

		first.do("DELETE /v1/tokens/a%2Fb", "", asAdmin).is(204)
		first.do("GET /v1/stats", "", bearer).refused(401, job.ErrUnauthorized, "", "revoked")
		first.token(`{"name":"a/b","role":"viewer"}`)
		testbed.Eventually(t, "the other node to refuse it", func() bool { return second.do("GET /v1/stats", "", bearer).status == 401 })
		second.do("GET /v1/stats", "", kept).is(200)
		first.do("DELETE /v1/tokens/nobody", "", asAdmin).refused(404, job.ErrNotFound, "", "nobody")
	})
}

func TestBadTokensAndRequestsForThemAreRefused(t *testing.T) {
	t.Parallel()
	n, _ := start(t, testbed.AnyRedis(t)).guarded()
	for _, c := range [][3]string{
		{`{"role":"admin"}`, "name", "required"},
		{`{"name":"a"}`, "role", "required"},
		{`{"name":"a","role":"root"}`, "role", "producer"},
		{`{"name":"a","role":"admin","tenant":"acme"}`, "tenant", "only a producer"},
		{`{"name":"a","role":"producer","tenant":""}`, "tenant", "empty"},
	} {
		n.do("POST /v1/tokens", c[0], asAdmin).refused(400, job.ErrInvalid, c[1], c[2])
	}
	for _, header := range []string{"Accept: */*", "Authorization: Bearer", "Authorization: the-admin-token", "Authorization: Bearer the-admin-toke"} {
		r := n.do("GET /v1/no-such-route", "", header)
		r.refused(401, job.ErrUnauthorized, "", "token")
		if r.header.Get("WWW-Authenticate") == "" {
			t.Error("there is no WWW-Authenticate")
		}
	}
	n.do("GET /v1/tokens", "", "Authorization: bearer  the-admin-token", "Host: jobs.example").is(200, "tokens=[]")
}

func TestATenantsTokensGoWithItAndARevokedTokensPollEnds(t *testing.T) {
	onEachRedis(t, func(t *testing.T, open *node) {
		n, _ := open.guarded()
		acme := n.token(`{"name":"acme","role":"producer","tenant":"acme"}`)
		globex := n.token(`{"name":"globex","role":"producer","tenant":"globex"}`)
		open.do("DELETE /v1/tenants/acme", "").is(202)
		testbed.Eventually(t, "its token to be refused", func() bool { return n.do("GET /v1/whoami", "", acme).status == 401 })

		path, polled := n.submit(`{"kind":"k"}`, globex), make(chan reply, 1)
		testbed.Eventually(t, "earlier requests to end", func() bool { return n.serving.Load() == 0 })
		go func() { polled <- n.do("GET "+path+"?wait=60s", "", globex) }()
		testbed.Eventually(t, "the poll to arrive", func() bool { return n.serving.Load() == 1 })
		open.do("DELETE /v1/tokens/globex", "").is(204)
		(<-polled).refused(401, job.ErrUnauthorized, "", "revoked")
	})
}

func TestANodeCutOffFromRedisStopsTrustingItsTokens(t *testing.T) {
	t.Parallel()
	link := testbed.Proxy(t, testbed.AnyRedis(t))
	n, _ := start(t, link.URL).guarded()
	viewer := n.token(`{"name":"v","role":"viewer"}`)
	n.do("GET /v1/whoami", "", viewer).is(200)
	link.Cut()
	testbed.Eventually(t, "a 503", func() bool { return n.do("GET /v1/whoami", "", viewer).status == 503 })
	n.do("GET /metrics", "", viewer).is(200)
	link.Mend()
	testbed.Eventually(t, "the token to work again", func() bool { return n.do("GET /v1/whoami", "", viewer).status == 200 })
}
