package alerts

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/internal/testbed"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/stats"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const tick = 50 * time.Millisecond

// fixture is a store and a webhook, which answers with status.
type fixture struct {
	t     *testing.T
	store *store.Store
	url   string
	log   bytes.Buffer // to be read once the nodes have stopped

	status, tries atomic.Int32
	mu            sync.Mutex
	received      []alert
}

func newFixture(t *testing.T, redisURL string) *fixture {
	jobs, err := store.Open(t.Context(), store.Config{URL: redisURL})
	must(t, err)
	t.Cleanup(func() { jobs.Close() })
	f := &fixture{t: t, store: jobs}
	f.status.Store(http.StatusNoContent)
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	f.url = strings.Replace(server.URL, "//", "//user:s3cret@", 1) + "/s3cret?key=s3cret"
	return f
}

func (f *fixture) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var a alert
	_, password, _ := request.BasicAuth()
	if err := json.NewDecoder(request.Body).Decode(&a); err != nil || a.At.IsZero() || password != "s3cret" ||
		request.RequestURI != "/s3cret?key=s3cret" || request.Header.Get("Content-Type") != "application/json" {
		f.t.Errorf("got %s %s with %+v, %v", request.Method, request.RequestURI, a, err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	status := int(f.status.Load())
	f.tries.Add(1)
	switch status {
	case 0:
		panic(http.ErrAbortHandler)
	case http.StatusNoContent:
		f.received = append(f.received, a)
	}
	w.Header().Set("Location", "/elsewhere")
	w.WriteHeader(status)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startNodes runs the alerts as that many nodes would.
func (f *fixture) startNodes(nodes int, quiet time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	cfg := Config{Store: f.store, URL: f.url, Namespace: "prod", Logger: slog.New(slog.NewTextHandler(&f.log, nil))}
	var running sync.WaitGroup
	for range nodes {
		running.Go(func() {
			if err := run(ctx, cfg, timing{counterInterval: tick, conditionInterval: tick, unattendedFor: tick, firstRetry: tick, quietPeriod: quiet}); err != nil {
				f.t.Error(err)
			}
		})
	}
	f.t.Cleanup(running.Wait)
	return func() { cancel(); running.Wait() }
}

func (f *fixture) fail(kind string, jobs int, dead bool) {
	var counters stats.Counters
	counters.Ended(store.Ended{Kind: kind, Outcome: job.OutcomeFailed, Jobs: jobs, Dead: dead})
	must(f.t, stats.New(f.store).AddCounters(f.t.Context(), &counters))
}

func (f *fixture) submit(queue string, n int, delay time.Duration) {
	s := store.Submission{Kind: "k", Tenant: job.Default, Queue: queue, Priority: job.Normal, Payload: []byte("{}"), MaxAttempts: 1}
	s.Run.At = time.Now().Add(delay).Truncate(time.Second)
	_, err := f.store.Submit(f.t.Context(), slices.Repeat([]store.Submission{s}, n))
	must(f.t, err)
}

// expectAlert waits for an alert, which must be this one.
func (f *fixture) expectAlert(event stats.Event, count int64, text string) (a alert) {
	f.t.Helper()
	testbed.Eventually(f.t, string(event), func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		if len(f.received) == 0 {
			return false
		}
		a = f.received[0]
		f.received = f.received[1:]
		return true
	})
	if a.Event != event || a.Count != count || !strings.HasPrefix(a.Text, "prod: "+text) {
		f.t.Fatalf("got %+v, want %s of %d: %s", a, event, count, text)
	}
	return a
}
