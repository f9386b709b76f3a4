package dispatcher_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ninesharp/ninesharp/internal/testbed"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/dispatcher"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/worker"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type rawJob = worker.Job[json.RawMessage]

var quiet = slog.New(slog.DiscardHandler)

// fixture is a store on Redis's clock, with dispatchers and workers that run until the test ends.
type fixture struct {
	*storetest.Fixture
	t       *testing.T
	natsURL string
}

// newFixture starts one dispatcher, on a NATS server of the test's own.
func newFixture(t *testing.T, redisURL string) *fixture {
	t.Helper()
	return newFixtureOn(t, store.Config{URL: redisURL}, testbed.NATS(t), 1)
}

// newFixtureOn starts a dispatcher for each of some nodes. The fixture's store is that of the last.
func newFixtureOn(t *testing.T, config store.Config, natsURL string, nodes int) *fixture {
	t.Helper()
	f := &fixture{t: t, natsURL: natsURL}
	for range nodes {
		f.Fixture = storetest.NewOnRedisClock(t, config)
		node := dispatcher.Config{Store: f.Store, NATS: f.connect(natsURL), Logger: quiet}
		f.background(func(ctx context.Context) error { return dispatcher.Run(ctx, node) })
	}
	return f
}

func (f *fixture) connect(url string) *nats.Conn {
	f.t.Helper()
	nc, err := worker.Connect(url)
	f.Must(err)
	f.t.Cleanup(nc.Close)
	return nc
}

// background runs a loop until stop is called or the test ends.
func (f *fixture) background(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			f.t.Error(err)
		}
	})
	f.t.Cleanup(stop)
	return stop
}

func (f *fixture) newWorker(nc *nats.Conn, options ...worker.Option) *worker.Worker {
	f.t.Helper()
	defaults := []worker.Option{worker.Logger(quiet), worker.Drain(0)}
	w, err := worker.New(nc, append(defaults, options...)...)
	f.Must(err)
	return w
}

// work runs a worker that has one handler for every kind.
func (f *fixture) work(handle worker.Handler, options ...worker.Option) (stop func()) {
	f.t.Helper()
	return f.workOn(f.connect(f.natsURL), handle, options...)
}

func (f *fixture) workOn(nc *nats.Conn, handle worker.Handler, options ...worker.Option) (stop func()) {
	f.t.Helper()
	w := f.newWorker(nc, options...)
	w.HandleDefault(handle)
	return f.background(w.Run)
}

// submitEach stores n jobs, each as change leaves it, and returns their ids.
func (f *fixture) submitEach(n int, change func(i int, s *store.Submission)) []int64 {
	f.t.Helper()
	submissions := make([]store.Submission, n)
	for i := range submissions {
		submissions[i] = storetest.Submission()
		change(i, &submissions[i])
	}
	return f.SubmitAll(submissions)
}

func noBackoff(s *store.Submission) { s.Backoff = job.BackoffPolicy{} }

func maxAttempts(n int) storetest.Option { return func(s *store.Submission) { s.MaxAttempts = n } }

func delay(d time.Duration) storetest.Option { return func(s *store.Submission) { s.Run.After = d } }

func (f *fixture) awaitFinished(id int64) job.Job {
	f.t.Helper()
	testbed.Eventually(f.t, "the job to finish", func() bool { return f.Job(id).State.Finished() })
	return f.Job(id)
}

func (f *fixture) awaitSucceeded(n int) {
	f.t.Helper()
	testbed.Eventually(f.t, fmt.Sprint(n, " jobs to succeed"), func() bool { return f.Counts().Succeeded == int64(n) })
}

// keepBusy returns a handler that submits a new job for each one of the default tenant that it passes on,
// so that the workers do not run out of jobs before stop is called. stop returns how many it has submitted.
func (f *fixture) keepBusy(next worker.Handler) (handle worker.Handler, stop func() int) {
	var mu sync.RWMutex // stop waits for the submits in progress
	var stopped bool
	var submitted atomic.Int64
	handle = func(ctx context.Context, j *rawJob) error {
		mu.RLock()
		defer mu.RUnlock()
		if !stopped && j.Tenant == job.Default {
			if _, err := f.TrySubmit(); err != nil {
				return err
			}
			submitted.Add(1)
		}
		return next(ctx, j)
	}
	stop = func() int {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
		return int(submitted.Load())
	}
	return handle, stop
}

// runLog is a handler that records the jobs that it runs.
type runLog struct {
	mu   sync.Mutex
	runs []job.Job
}

func (l *runLog) handle(_ context.Context, j *rawJob) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.runs = append(l.runs, j.Job)
	return nil
}

func (l *runLog) jobs() []job.Job {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.runs)
}

func (l *runLog) wantOnceEach(t *testing.T, jobs int) {
	t.Helper()
	seen := map[int64]bool{}
	for _, j := range l.jobs() {
		if seen[j.ID] {
			t.Fatalf("job %d ran twice", j.ID)
		}
		seen[j.ID] = true
		storetest.Equal(t, fmt.Sprint("attempts of job ", j.ID), j.Attempts, 1)
	}
	storetest.Equal(t, "jobs that ran", len(seen), jobs)
}

func receive[T any](t *testing.T, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatalf("gave up waiting for %s", what)
	}
	return value
}
