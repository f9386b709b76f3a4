package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

const forbidden = http.StatusForbidden

func TestSigningInLeadsBackToThePageUntilTheTokenIsRevoked(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{AdminToken: adminToken})
	id, token, v := r.submit("secret-kind"), r.token(job.RoleViewer, ""), r.visitor()
	door := v.get(jobPage(id)).is(ok, "Sign in", "!secret-kind")
	for _, wrong := range []string{"", "wrong-token", "wrong\ntoken"} {
		if page := door.send("sign-in", "token", wrong).is(http.StatusUnauthorized, "not known here"); strings.Contains(page.html, "wrong") {
			t.Error("the page repeats the token")
		}
	}
	door.send("sign-in", "token", r.token(job.RoleWorker, "")).is(forbidden, "worker's token cannot")
	v.post("/ui/job/cancel", "id", id).is(ok, "Sign in")

	for _, pasted := range []string{token, " " + token + "\r\n", `"` + token + `"`, "Bearer " + token} {
		v.post("/ui/sign-out").is(ok, "Sign in")
		door.send("sign-in", "token", pasted).is(ok, "secret-kind waiting")
	}
	v.get("/v1/stats").is(http.StatusUnauthorized)
	r.must(r.api.RevokeToken(t.Context(), "viewer"))
	testbed.Eventually(t, "the session to end", func() bool { return strings.Contains(v.get("/").address, "sign-in") })
}

func TestTheCookieIsKeptFromScriptsAndSignInStaysOnTheSite(t *testing.T) {
	t.Parallel()
	v := start(t, node.Config{AdminToken: adminToken}).visitor()
	v.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for _, next := range []string{"https://other.example/ui/", "//other.example", `/\other.example`, "/ui/\r\nX: y"} {
		if to := v.post("/ui/sign-in", "token", adminToken, "next", next).is(http.StatusSeeOther).header.Get("Location"); to != "/" {
			t.Errorf("next=%q leads to %q", next, to)
		}
	}
	for _, scheme := range []string{"http", "https"} { // the second as behind a proxy
		v.header.Set("Origin", scheme+strings.TrimPrefix(v.node.URL, "http"))
		cookie, err := http.ParseSetCookie(v.post("/ui/sign-in", "token", adminToken).header.Get("Set-Cookie"))
		if v.must(err); !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Secure != (scheme == "https") {
			t.Errorf("over %s the cookie is %+v", scheme, cookie)
		}
	}
}

func TestAPostFromAnotherSiteChangesNothing(t *testing.T) {
	t.Parallel()
	for _, token := range []string{"", adminToken} {
		r := start(t, node.Config{AdminToken: token})
		id, v := r.submit("k"), r.visitor()
		v.post("/ui/sign-in", "token", token).is(ok, "Overview")
		for _, header := range []http.Header{{"Origin": {"http://other.example"}}, {"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}} {
			v.header = header
			v.post("/ui/job/cancel", "id", id).is(forbidden)
		}
		v.header = http.Header{}
		v.get("/ui/job/cancel?" + strings.TrimPrefix(jobPage(id), "/ui/job?")).is(http.StatusNotFound)
		if state := r.job(id).State; state != job.Waiting {
			t.Errorf("the job is %s", state)
		}
	}
}

func TestAViewerIsOfferedNoActionAndRefusedAll(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{AdminToken: adminToken})
	dead, _ := r.fill("acme")
	v := r.signedIn(r.token(job.RoleViewer, ""))
	pages := v.crawl()
	if len(pages) != 12 || pages["/ui/bulk"] != nil {
		t.Errorf("the links reach %d pages, want all but that of bulk actions", len(pages))
	}
	for _, variants := range pages {
		for _, page := range variants {
			page.is(ok, "!Save", "!Replay", "!Cancel ", "!Pause ", "!Delete", "!Run now")
		}
	}
	for _, path := range []string{
		"job/replay", "job/cancel", "job/run", "job/edit", "bulk", "schedule/pause", "schedule/trigger", "schedule/backfill",
		"schedule/delete", "tenant/change", "tenant/delete", "tenants/defaults", "queue/change",
	} {
		v.post("/ui/"+path, "id", dead, "name", "acme", "tenant", "acme", "confirm", "acme", "paused", true, "do", "purge", "phase", "acting",
			"total", 0, "done", 0, "priority", "low", "queue", "q", "max_attempts", 1, "payload", 1).is(forbidden, "role viewer")
	}
}

func TestABoundProducerSeesAndTouchesOnlyItsTenant(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{AdminToken: adminToken})
	mine, _ := r.fill("acme")
	theirs, _ := r.fill("globex")
	v := r.signedIn(r.token(job.RoleProducer, "acme"))
	for _, variants := range v.crawl() {
		for _, page := range variants {
			page.is(ok, "!globex")
		}
	}
	v.get(jobPage(theirs)).is(http.StatusNotFound)
	v.post("/ui/job/replay", "id", theirs).is(http.StatusNotFound)
	for _, path := range []string{"/ui/jobs?tenant=globex", "/ui/tenants", "/ui/dead", "/ui/forecast", "/ui/workers"} {
		v.get(path).is(forbidden)
	}
	v.post("/ui/bulk", "do", "replay", "phase", "acting", "total", 0, "done", 0).is(ok, "Replayed 1 ")
	if r.job(mine).State != job.Waiting || r.job(theirs).State != job.Dead {
		t.Error("the replay did not keep to the token's tenant")
	}
}
