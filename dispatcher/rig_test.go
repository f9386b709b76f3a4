package dispatcher_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/goleak"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/dispatcher"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type rawJob = worker.Job[json.RawMessage]

// rig is nodes without their HTTP, on servers of one test's own.
type rig struct {
	*store.Store
	t           *testing.T
	redis, nats string
}

var quiet = slog.New(slog.DiscardHandler)

func newRig(t *testing.T, redisURL string, nodes, shards int) *rig {
	t.Helper()
	r := &rig{t: t, redis: redisURL, nats: testbed.NATS(t)}
	r.addNodes(nodes, shards)
	return r
}

func (r *rig) addNodes(nodes, shards int) {
	for range nodes {
		s, err := store.Open(r.t.Context(), store.Config{URL: r.redis, Shards: shards})
		r.ok(err)
		r.t.Cleanup(func() { r.ok(s.Close()) })
		r.Store = s
		nc := r.connect(r.nats)
		r.background(func(ctx context.Context) error {
			return dispatcher.Run(ctx, dispatcher.Config{Store: s, NATS: nc, Logger: quiet})
		})
	}
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) connect(url string) *nats.Conn {
	nc, err := worker.Connect(url)
	r.ok(err)
	r.t.Cleanup(nc.Close)
	return nc
}

// background runs a loop until stop is called or the test ends.
func (r *rig) background(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.t.Error(err)
		}
	})
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) newWorker(url string, opts ...worker.Option) *worker.Worker {
	w, err := worker.New(r.connect(url), append([]worker.Option{worker.Logger(quiet), worker.Drain(0)}, opts...)...)
	r.ok(err)
	return w
}

func (r *rig) work(handle worker.Handler, opts ...worker.Option) (stop func()) {
	w := r.newWorker(r.nats, opts...)
	w.HandleDefault(handle)
	return r.background(w.Run)
}

// submit stores n jobs, each as change leaves it, and returns their ids.
func (r *rig) submit(n int, change func(i int, s *store.Submission)) []int64 {
	r.t.Helper()
	submissions := make([]store.Submission, n)
	for i := range submissions {
		submissions[i] = store.Submission{
			Kind: "test", Tenant: job.Default, Queue: job.Default, Priority: job.Normal, Payload: []byte("{}"),
			MaxAttempts: 20, Timeout: time.Hour,
		}
		if change != nil {
			change(i, &submissions[i])
		}
	}
	answers, err := r.Submit(r.t.Context(), submissions)
	r.ok(err)
	ids := make([]int64, n)
	for i, answer := range answers {
		r.ok(answer.Err)
		ids[i] = answer.ID
	}
	return ids
}

func (r *rig) get(id int64) job.Job {
	r.t.Helper()
	j, err := r.Get(r.t.Context(), id)
	r.ok(err)
	return j
}

func (r *rig) finished(id int64) job.Job {
	r.t.Helper()
	testbed.Eventually(r.t, "the job finishes", func() bool { return r.get(id).State.Finished() })
	return r.get(id)
}

func (r *rig) counts() job.Counts {
	r.t.Helper()
	stats, err := r.Stats(r.t.Context())
	r.ok(err)
	return stats.Jobs
}

func (r *rig) awaitSucceeded(n int) {
	r.t.Helper()
	testbed.Eventually(r.t, "the jobs succeed", func() bool { return r.counts().Succeeded == int64(n) })
}

// runs counts how often each job ran.
type runs struct {
	mu    sync.Mutex
	byJob map[int64]int
	later int // runs that were not a first attempt
}

func (r *runs) handle(_ context.Context, j *rawJob) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byJob == nil {
		r.byJob = map[int64]int{}
	}
	r.byJob[j.ID]++
	if j.Attempts > 1 || r.byJob[j.ID] > 1 {
		r.later++
	}
	return nil
}

func (r *runs) wantOnceEach(t *testing.T, jobs int) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	same(t, "jobs run, and repeats", [2]int{len(r.byJob), r.later}, [2]int{jobs, 0})
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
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
