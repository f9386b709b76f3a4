package api_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestWrongRoutesAndParametersGetProblems(t *testing.T) {
	onEachRedis(t, func(t *testing.T, n *node) {
		path := n.submit(`{"kind":"k"}`)
		for _, route := range []string{
			"GET /jobs", "GET /v1/jobs/0", "GET /v1/jobs/12345", "GET /v1/jobs/abc", "GET /v1/jobs/-1", "GET /v1/jobs/9007199254740991",
			"GET /v1/jobs/99999999999999999999", "GET " + path + "/more", "DELETE /v1/jobs/12345", "POST /v1/jobs/12345/replay", "GET /v1/leases/1",
		} {
			n.do(route, "").refused(404, job.ErrNotFound, "", "")
		}
		wrong := n.do("PUT /v1/leases", "")
		wrong.refused(405, job.ErrInvalid, "", "POST")
		if !strings.Contains(wrong.header.Get("Allow"), "POST") {
			t.Errorf("Allow is %q", wrong.header.Get("Allow"))
		}
		for _, c := range [][3]string{
			{"GET " + path + "?wiat=1s", "wiat", `did you mean "wait"?`},
			{"GET " + path + "?wait=1s&wait=2s", "wait", "more than once"},
			{"GET " + path + "?wait=30", "wait", "needs a unit"},
			{"GET " + path + "?wait=%zz", "", "percent-encoded"},
			{"DELETE " + path + "?force=", "force", "true or false"},
			{"DELETE /v1/jobs/", "key", "name the job"},
			{"DELETE /v1/jobs?key=a&tenant=", "tenant", "empty"},
			{"DELETE /v1/jobs?key=%FF", "key", "UTF-8"},
			{"GET /v1/stats?tenant=a", "tenant", "unknown query parameter"},
		} {
			n.do(c[0], "").refused(400, job.ErrInvalid, c[1], c[2])
		}
		n.do("DELETE "+path, `{"force":true}`).refused(400, job.ErrInvalid, "force", "unknown field")
		n.do("GET "+path+"/", "").is(200, `state="waiting"`)
	})
}

func TestWebPagesCannotUseANodeWithoutAToken(t *testing.T) {
	t.Parallel()
	n := start(t, testbed.AnyRedis(t))
	for _, header := range []string{
		"Origin: https://other.example", "Origin: null", "Origin: http://127.0.0.1:1", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site",
		"Host: other.example", "Host: localhost.other.example:8900", "Host: 127.0.0.1.other.example",
	} {
		n.do("POST /v1/jobs", `{"kind":"k"}`, header).refused(403, job.ErrForbidden, "", "without a token")
		n.do("GET /v1/stats", "", header).refused(403, job.ErrForbidden, "", "without a token")
	}
	n.hasWaiting(0)
	for _, header := range []string{
		"Origin: " + n.server.URL, "Sec-Fetch-Site: same-origin", "Sec-Fetch-Site: none", "Host: LocalHost:8900", "Host: [::1]:8900", "Host: jobs.localhost",
	} {
		n.submit(`{"kind":"k"}`, header)
	}
}

func TestStoppingEndsLongPollsAndReadiness(t *testing.T) {
	t.Parallel()
	for route, c := range map[string]struct {
		body   string
		status int
	}{
		"GET JOB?wait=60s":      {"", 200},
		"POST /v1/leases":       {`{"worker":"w","wait":"60s"}`, 204},
		"POST /v1/leases/batch": {`{"worker":"w","wait":"60s"}`, 200},
	} {
		n := start(t, testbed.AnyRedis(t))
		n.do("GET /readyz", "").is(200)
		answer := n.poll(strings.Replace(route, "JOB", n.submit(`{"kind":"k","delay":"1h"}`), 1), c.body)
		close(n.stopping)
		select {
		case r := <-answer:
			r.is(c.status)
		case <-time.After(45 * time.Second):
			t.Fatalf("%s is sitting out its wait", route)
		}
		n.do("GET /readyz", "").refused(503, job.ErrUnavailable, "", "stopping")
		n.do("HEAD /healthz", "").is(200)
	}
}

func TestASilentRedisGives503AndARepeatMakesOneJob(t *testing.T) {
	t.Parallel()
	link := testbed.Proxy(t, testbed.AnyRedis(t))
	n := start(t, link.URL)
	const body = `{"kind":"k","key":"a"}`

	link.Cut()
	ready := make(chan reply, 1)
	go func() { ready <- n.do("GET /readyz", "") }()
	refusal := n.do("POST /v1/jobs", body)
	refusal.refused(503, job.ErrUnavailable, "", "")
	if refusal.header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	(<-ready).refused(503, job.ErrUnavailable, "", "Redis")
	n.do("GET /healthz", "").is(200)

	link.Mend()
	testbed.Eventually(t, "the repeat to be accepted", func() bool { return n.do("POST /v1/jobs", body).status < 300 })
	n.hasWaiting(1)
}

func TestAPanicIsLoggedAndAnsweredWithAProblem(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	withoutStore := api.New(api.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	w := httptest.NewRecorder()
	withoutStore.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "http://localhost/v1/jobs", strings.NewReader(`{"kind":"k","payload":"private"}`)))
	reply{t: t, status: w.Code, header: w.Header(), body: w.Body.String()}.refused(500, job.ErrInternal, "", "log")
	if !strings.Contains(log.String(), "panic") || strings.Contains(log.String(), "private") {
		t.Errorf("the log holds %s", log.String())
	}
}
