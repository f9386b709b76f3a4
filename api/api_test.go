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

func TestProblems_WrongRoutesAndParameters(t *testing.T) {
	onEachRedis(t, func(t *testing.T, f *fixture) {
		path := f.submit(`{"kind":"k"}`)
		for _, route := range []string{
			"GET /jobs", "GET /v1/jobs/0", "GET /v1/jobs/12345", "GET /v1/jobs/abc", "GET /v1/jobs/-1", "GET /v1/jobs/9007199254740991",
			"GET /v1/jobs/99999999999999999999", "GET " + path + "/more", "DELETE /v1/jobs/12345", "POST /v1/jobs/12345/replay", "GET /v1/leases/1",
		} {
			f.do(route, "").expectProblem(404, job.ErrNotFound, "", "")
		}
		wrong := f.do("PUT /v1/leases", "")
		wrong.expectProblem(405, job.ErrInvalid, "", "POST")
		if !strings.Contains(wrong.header.Get("Allow"), "POST") {
			t.Errorf("Allow is %q", wrong.header.Get("Allow"))
		}
		for _, c := range []badInput{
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
			f.do(c.input, "").expectProblem(400, job.ErrInvalid, c.field, c.cause)
		}
		f.do("DELETE "+path, `{"force":true}`).expectProblem(400, job.ErrInvalid, "force", "unknown field")
		f.do("GET "+path+"/", "").expect(200, `state="waiting"`)
	})
}

func TestAuth_OtherSitesCannotUseANodeWithoutAToken(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AnyRedis(t))
	for _, header := range []string{
		"Origin: https://other.example", "Origin: null", "Origin: http://127.0.0.1:1", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site",
		"Host: other.example", "Host: localhost.other.example:8900", "Host: 127.0.0.1.other.example",
	} {
		f.do("POST /v1/jobs", `{"kind":"k"}`, header).expectProblem(403, job.ErrForbidden, "", "without a token")
		f.do("GET /v1/stats", "", header).expectProblem(403, job.ErrForbidden, "", "without a token")
	}
	f.expectWaiting(0)
	for _, header := range []string{
		"Origin: " + f.server.URL, "Sec-Fetch-Site: same-origin", "Sec-Fetch-Site: none", "Host: LocalHost:8900", "Host: [::1]:8900", "Host: jobs.localhost",
	} {
		f.submit(`{"kind":"k"}`, header)
	}
}

func TestStopping_EndsLongPollsAndReadiness(t *testing.T) {
	t.Parallel()
	for route, c := range map[string]struct {
		body   string
		status int
	}{
		"GET JOB?wait=60s":      {"", 200},
		"POST /v1/leases":       {`{"worker":"w","wait":"60s"}`, 204},
		"POST /v1/leases/batch": {`{"worker":"w","wait":"60s"}`, 200},
	} {
		f := newFixture(t, testbed.AnyRedis(t))
		f.do("GET /readyz", "").expect(200)
		answer := f.poll(strings.Replace(route, "JOB", f.submit(`{"kind":"k","delay":"1h"}`), 1), c.body)
		close(f.stopping)
		select {
		case r := <-answer:
			r.expect(c.status)
		case <-time.After(45 * time.Second):
			t.Fatalf("%s did not end when the node stopped", route)
		}
		f.do("GET /readyz", "").expectProblem(503, job.ErrUnavailable, "", "stopping")
		f.do("HEAD /healthz", "").expect(200)
	}
}

func TestOutage_SilentRedisGives503AndARetryMakesOneJob(t *testing.T) {
	t.Parallel()
	proxy := testbed.Proxy(t, testbed.AnyRedis(t))
	f := newFixture(t, proxy.URL)
	const body = `{"kind":"k","key":"a"}`

	proxy.Cut()
	ready := make(chan reply, 1)
	go func() { ready <- f.do("GET /readyz", "") }()
	unavailable := f.do("POST /v1/jobs", body)
	unavailable.expectProblem(503, job.ErrUnavailable, "", "")
	unavailable.expectHeader("Retry-After")
	(<-ready).expectProblem(503, job.ErrUnavailable, "", "Redis")
	f.do("GET /healthz", "").expect(200)

	proxy.Mend()
	testbed.Eventually(t, "the repeat to be accepted", func() bool { return f.do("POST /v1/jobs", body).status < 300 })
	f.expectWaiting(1)
}

func TestProblems_PanicIsLoggedAndGives500(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	withoutStore := api.New(api.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	w := httptest.NewRecorder()
	withoutStore.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "http://localhost/v1/jobs", strings.NewReader(`{"kind":"k","payload":"private"}`)))
	reply{t: t, status: w.Code, header: w.Header(), body: w.Body.String()}.expectProblem(500, job.ErrInternal, "", "log")
	if !strings.Contains(log.String(), "panic") || strings.Contains(log.String(), "private") {
		t.Errorf("the log holds %s", log.String())
	}
}
