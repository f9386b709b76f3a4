package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/ninesharp/ninesharp/api"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/dispatcher"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// node is the API on a store of its own.
type node struct {
	t        *testing.T
	server   *httptest.Server
	store    *store.Store
	stopping chan struct{}
	serving  atomic.Int32 // requests in progress
}

func onEachRedis(t *testing.T, test func(t *testing.T, n *node)) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) { test(t, start(t, url)) })
}

func start(t *testing.T, redisURL string) *node {
	t.Helper()
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	st, err := store.Open(t.Context(), store.Config{URL: redisURL, Namespace: "test"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { st.Close() })
	n := &node{t: t, store: st, stopping: make(chan struct{})}
	handler := api.New(api.Config{Store: st, Logger: log, Stopping: n.stopping})
	n.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n.serving.Add(1)
		defer n.serving.Add(-1)
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(n.server.Close)
	return n
}

// sweep runs the dispatcher, which takes back expired leases and expires jobs.
func (n *node) sweep() {
	nc, err := protocol.Connect(testbed.NATS(n.t))
	if err != nil {
		n.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := dispatcher.Run(ctx, dispatcher.Config{Store: n.store, NATS: nc, Namespace: "test", Logger: slog.New(slog.DiscardHandler)}); err != nil {
			n.t.Error(err)
		}
	})
	n.t.Cleanup(func() {
		cancel()
		running.Wait()
		nc.Close()
	})
}

type reply struct {
	t       *testing.T
	request string
	status  int
	header  http.Header
	body    string
}

// do sends a request such as "POST /v1/jobs", with headers such as "Host: localhost", as curl -d would.
func (n *node) do(route, body string, headers ...string) reply {
	n.t.Helper()
	return n.stream(route, strings.NewReader(body), headers...).about(body)
}

func (n *node) stream(route string, body io.Reader, headers ...string) reply {
	n.t.Helper()
	result := reply{t: n.t, request: route}
	method, path, _ := strings.Cut(route, " ")
	r, err := http.NewRequestWithContext(n.t.Context(), method, n.server.URL+path, body)
	if err != nil {
		n.t.Error(err)
		return result
	}
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, value)
	}
	r.Host = r.Header.Get("Host")
	response, err := n.server.Client().Do(r)
	if err != nil {
		n.t.Error(err)
		return result
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || len(data) > 0 && !json.Valid(data) {
		n.t.Errorf("%s: got %.200q, %v", route, data, err)
	}
	result.status, result.header, result.body = response.StatusCode, response.Header, string(data)
	holdAgainstOpenAPI(n.t, r, result)
	return result
}

func (r reply) about(body string) reply {
	r.request += fmt.Sprintf(" %.120q", body)
	return r
}

// raw returns the JSON at a path, byte for byte.
func (r reply) raw(path string) string { return gjson.Get(r.body, path).Raw }

// is checks the status, and values such as `state="waiting"`.
func (r reply) is(status int, values ...string) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("%s: got %d %.400s, want %d", r.request, r.status, r.body, status)
	}
	for _, value := range values {
		if path, want, _ := strings.Cut(value, "="); r.raw(path) != want {
			r.t.Errorf("%s: %s is %.400s, want %.400s", r.request, path, r.raw(path), want)
		}
	}
	return r
}

// refused checks that the reply is a whole problem whose detail says cause.
func (r reply) refused(status int, code job.Code, field, cause string) {
	r.t.Helper()
	var p job.Problem
	err := json.Unmarshal([]byte(r.body), &p)
	if err != nil || r.status != status || r.header.Get("Content-Type") != "application/problem+json" ||
		p.Status != status || p.Title == "" || p.Code != code || p.Field != field || !strings.Contains(p.Detail, cause) {
		r.t.Errorf("%s: got %d %.400s\nwant %d %s in %q saying %q", r.request, r.status, r.body, status, code, field, cause)
	}
}

// submit stores a job and returns its path.
func (n *node) submit(body string, headers ...string) string {
	n.t.Helper()
	return n.do("POST /v1/jobs", body, headers...).is(201).header.Get("Location")
}

// lease takes a job that is due or soon will be.
func (n *node) lease() reply {
	n.t.Helper()
	return n.do("POST /v1/leases", `{"worker":"w","seconds":600,"wait":"60s"}`).is(201)
}

func (n *node) report(lease reply, body string) reply {
	n.t.Helper()
	return n.do("PUT /v1/jobs/"+lease.raw("job.id")+"/results/"+lease.raw("lease"), body)
}

func (n *node) hasWaiting(count int) {
	n.t.Helper()
	n.do("GET /v1/stats", "").is(200, fmt.Sprint("jobs.waiting=", count))
}

func batchOf(count int, item string) string {
	return `{"jobs":[` + strings.TrimSuffix(strings.Repeat(item+",", count), ",") + `]}`
}
