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

	"go.uber.org/goleak"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/stats"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const tick = 50 * time.Millisecond

// rig is a store and a webhook, which answers with status.
type rig struct {
	t     *testing.T
	store *store.Store
	url   string
	log   bytes.Buffer // to be read once the nodes have stopped

	status, tries atomic.Int32
	mu            sync.Mutex
	taken         []alert
}

func newRig(t *testing.T, redisURL string) *rig {
	jobs, err := store.Open(t.Context(), store.Config{URL: redisURL})
	must(t, err)
	t.Cleanup(func() { jobs.Close() })
	r := &rig{t: t, store: jobs}
	r.status.Store(http.StatusNoContent)
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = strings.Replace(server.URL, "//", "//user:s3cret@", 1) + "/s3cret?key=s3cret"
	return r
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var a alert
	_, password, _ := request.BasicAuth()
	if err := json.NewDecoder(request.Body).Decode(&a); err != nil || a.At.IsZero() || password != "s3cret" ||
		request.RequestURI != "/s3cret?key=s3cret" || request.Header.Get("Content-Type") != "application/json" {
		r.t.Errorf("got %s %s with %+v, %v", request.Method, request.RequestURI, a, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	status := int(r.status.Load())
	r.tries.Add(1)
	switch status {
	case 0:
		panic(http.ErrAbortHandler)
	case http.StatusNoContent:
		r.taken = append(r.taken, a)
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

// start runs the alerts of so many nodes.
func (r *rig) start(nodes int, quiet time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	cfg := Config{Store: r.store, URL: r.url, Namespace: "prod", Logger: slog.New(slog.NewTextHandler(&r.log, nil))}
	var running sync.WaitGroup
	for range nodes {
		running.Go(func() {
			if err := run(ctx, cfg, pace{news: tick, conditions: tick, unattended: tick, retry: tick, quiet: quiet}); err != nil {
				r.t.Error(err)
			}
		})
	}
	r.t.Cleanup(running.Wait)
	return func() { cancel(); running.Wait() }
}

func (r *rig) fail(kind string, jobs int, dead bool) {
	var tally stats.Counters
	tally.Ended(store.Ended{Kind: kind, Outcome: job.OutcomeFailed, Jobs: jobs, Dead: dead})
	must(r.t, stats.New(r.store).AddCounters(r.t.Context(), &tally))
}

func (r *rig) submit(queue string, n int, delay time.Duration) {
	s := store.Submission{Kind: "k", Tenant: job.Default, Queue: queue, Priority: job.Normal, Payload: []byte("{}"), MaxAttempts: 1}
	s.Run.At = time.Now().Add(delay).Truncate(time.Second)
	_, err := r.store.Submit(r.t.Context(), slices.Repeat([]store.Submission{s}, n))
	must(r.t, err)
}

// next waits for an alert, which must be this one.
func (r *rig) next(event stats.Event, count int64, text string) (a alert) {
	r.t.Helper()
	testbed.Eventually(r.t, string(event), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.taken) == 0 {
			return false
		}
		a, r.taken = r.taken[0], r.taken[1:]
		return true
	})
	if a.Event != event || a.Count != count || !strings.HasPrefix(a.Text, "prod: "+text) {
		r.t.Fatalf("got %+v, want %s of %d: %s", a, event, count, text)
	}
	return a
}

func TestNodesSendOneAlertAndThenWhatHappenedSince(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		const quiet = time.Second
		r := newRig(t, url)
		r.fail("mail", 1, true)
		stop := r.start(3, quiet)
		first := r.next(stats.JobsDead, 1, "1 job of kind `mail` died.")

		var tally stats.Counters
		tally.Ended(store.Ended{Kind: "mail", Outcome: job.OutcomeFailed, Jobs: 2, Dead: true})
		tally.Ended(store.Ended{Kind: "report", Outcome: job.OutcomeFailed, Jobs: 5, Dead: true})
		must(t, stats.New(r.store).AddCounters(t.Context(), &tally))
		second := r.next(stats.JobsDead, 7, "7 jobs died, 5 of kind `report`.")

		tally.Skipped(store.ScheduleName{Tenant: "acme", Name: "nightly"}, 2)
		must(t, stats.New(r.store).AddCounters(t.Context(), &tally))
		r.next(stats.ScheduleSkipped, 2, "Schedule `nightly` of tenant `acme` skipped 2 occasions.")
		stop()
		if gap := second.At.Sub(first.At.Time); gap < quiet || r.tries.Load() != 3 || r.log.Len() > 0 {
			t.Errorf("%d alerts, the second after %v, and the log: %s", r.tries.Load(), gap, &r.log)
		}
	})
}

func TestAnAlertOutlastsAFailingWebhookWhoseURLIsNotLogged(t *testing.T) {
	t.Parallel()
	for cause, status := range map[string]int32{"answered 500": 500, "redirects are not followed": 307, "did not answer": 0} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, testbed.AnyRedis(t))
			r.status.Store(status)
			r.fail("mail", 2, true)
			stop := r.start(1, time.Hour)
			testbed.Eventually(t, "a second try", func() bool { return r.tries.Load() >= 2 })
			r.fail("mail", 1, true)
			tries := r.tries.Load()
			testbed.Eventually(t, "another try", func() bool { return r.tries.Load() > tries })
			r.status.Store(http.StatusNoContent)
			r.next(stats.JobsDead, 3, "3 jobs of kind `mail` died.")
			stop()
			if log := r.log.String(); strings.Count(log, cause) != 1 || strings.Contains(log, "s3cret") {
				t.Errorf("the log is: %s", log)
			}
		})
	}
}

func TestAConditionIsToldEvenIfItPassesWhileTheWebhookFails(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AnyRedis(t))
	r.status.Store(http.StatusBadGateway)
	r.fail("mail", 50_000, false)
	r.fail("report", 10, false)
	r.start(1, time.Hour)
	testbed.Eventually(t, "a try", func() bool { return r.tries.Load() > 0 })
	var tally stats.Counters
	tally.Ended(store.Ended{Kind: "mail", Outcome: job.OutcomeSucceeded, Jobs: 50_000})
	tally.Ended(store.Ended{Kind: "report", Outcome: job.OutcomeSucceeded, Jobs: 10})
	must(t, stats.New(r.store).AddCounters(t.Context(), &tally))
	tries := r.tries.Load()
	testbed.Eventually(t, "another try", func() bool { return r.tries.Load() > tries })
	r.status.Store(http.StatusNoContent)
	r.next(stats.JobsFailing, 50_010, "Jobs of kind `mail` are failing: 50,000 of 50,000 attempts in the last five minutes. So are those of 1 other kind.")
}

func TestAQueueIsUnattendedWithDueJobsNoWorkerAndNoPause(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AnyRedis(t))
	for queue, n := range map[string]int{"alone": 3, "also": 2, "paused": 10, "served": 20} {
		r.submit(queue, n, -time.Minute)
	}
	r.submit("later", 40, time.Hour)
	_, err := r.store.ChangeQueue(t.Context(), "paused", job.QueueChange{Paused: job.Set(true)})
	must(t, err)
	_, err = r.store.Lease(t.Context(), store.LeaseRequest{Worker: "w", Queues: []string{"served"}, Count: 1, Length: time.Hour})
	must(t, err)
	patient := conditions{store: r.store, patience: time.Hour}
	if found, err := patient.unattended(t.Context()); err != nil || found != (finding{}) {
		t.Errorf("at first sight: %+v, %v", found, err)
	}
	r.start(1, time.Hour)
	r.next(stats.QueueUnattended, 5, "Queue `alone` has 3 due jobs and no worker. The same goes for 2 jobs in 1 other queue.")
}

func TestAFullRedisIsReported(t *testing.T) {
	t.Parallel()
	redis := testbed.StartRedis(t)
	r := newRig(t, redis.URL)
	redis.Do("config", "set", "maxmemory", 500_000)
	r.start(1, time.Hour)
	testbed.Eventually(t, "an alert", func() bool { return r.tries.Load() > 0 })
	r.mu.Lock()
	defer r.mu.Unlock()
	if a := r.taken[0]; a.Event != stats.StoreFilling || a.Count < 100 || !strings.Contains(a.Text, "of its maxmemory") {
		t.Errorf("got %+v", a)
	}
}

func TestNamesStayTextInAChat(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"Müller & Co/send_mail":          "`Müller & Co/send_mail`",
		"<!channel> @everyone":           "`‹!channel› ＠everyone`",
		"` *b* [x](https://example.com)": "`ˋ *b* [x](https∶//example.com)`",
		"a\u202eb\u2028c":                "`a\ufffdb\ufffdc`",
	} {
		if got := tellDead(map[string]int64{name: 1, stats.Rest: 2}).text; !strings.HasPrefix(got, "3 jobs died, 1 of kind "+want+".") {
			t.Errorf("%q: got %s", name, got)
		}
	}
}
