package dispatcher_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

func (r *rig) setTenant(name string, change job.TenantChange) {
	r.t.Helper()
	_, err := r.ChangeTenant(r.t.Context(), name, change)
	r.ok(err)
}

func TestACapOfOneHoldsOverNodesWorkersRetriesAndPriorities(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.Redis(t), 3, 1)
	r.setTenant(job.Default, job.TenantChange{MaxRunning: job.Set(1)})
	var running atomic.Int32
	for i := range 50 {
		r.work(func(_ context.Context, j *rawJob) error {
			defer running.Add(-1)
			if running.Add(1) > 1 {
				t.Error("two jobs ran at once")
			}
			time.Sleep(time.Millisecond)
			if j.Attempts == 1 && j.ID/32%3 == 0 {
				return errors.New("once more")
			}
			return nil
		}, worker.Concurrency(2), worker.Queues(fmt.Sprint("q", i%2)))
	}
	r.submit(150, func(i int, s *store.Submission) {
		s.Priority, s.Queue = protocol.Priorities()[i%3], fmt.Sprint("q", i%2)
	})
	r.awaitSucceeded(150)
}

// gate is a handler that says when each job starts, and lets one finish at each value sent to it.
type gate struct {
	started chan job.Job
	finish  chan struct{}
}

func newGate() gate { return gate{make(chan job.Job, 10_000), make(chan struct{}, 10_000)} }

func (g gate) handle(ctx context.Context, j *rawJob) error {
	g.started <- j.Job
	select {
	case <-g.finish:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestAJobBehindAFloodGetsTheNextFreeSlot(t *testing.T) {
	t.Parallel()
	r, g := newRig(t, testbed.Redis(t), 3, 1), newGate()
	r.submit(5000, nil)
	r.work(g.handle, worker.Concurrency(200))
	for range 200 {
		receive(t, "the flood's jobs", g.started)
	}
	for _, change := range []func(int, *store.Submission){
		func(_ int, s *store.Submission) { s.Tenant = "second" },
		func(_ int, s *store.Submission) { s.Priority = job.High },
	} {
		id := r.submit(1, change)[0]
		g.finish <- struct{}{}
		same(t, "the next job", receive(t, "a start", g.started).ID, id)
	}
}

func TestAnIdleWorkerGetsTheJobThatABusyOneHasNoSlotFor(t *testing.T) {
	t.Parallel()
	r, g := newRig(t, testbed.Redis(t), 3, 1), newGate()
	r.work(g.handle, worker.Concurrency(2), worker.Name("busy"))
	r.submit(2, nil)
	receive(t, "a start", g.started)
	receive(t, "a start", g.started)
	r.work(func(context.Context, *rawJob) error { return nil }, worker.Name("idle"))
	for _, priority := range protocol.Priorities() { // the busy one still has pulls open for two of these
		j := r.finished(r.submit(1, func(_ int, s *store.Submission) { s.Priority = priority })[0])
		same(t, "worker", j.Worker, "idle")
		same(t, "started without waiting for a ticket to lapse", j.StartedAt.Sub(j.RunAt.Time) < protocol.TicketLifetime, true)
	}
	workers, err := r.Workers(t.Context())
	r.ok(err)
	same(t, "the busy worker", fmt.Sprint(workers[0].Name, workers[0].Queues, *workers[0].Slots, workers[0].Running), "busy[default] 2 2")
}

func TestNoJobStartsOnceAPauseIsAnswered(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.Redis(t), 3, 1)
	ids := r.submit(1500, nil)
	r.work(func(context.Context, *rawJob) error { time.Sleep(5 * time.Millisecond); return nil })
	testbed.Eventually(t, "work under way", func() bool { return r.counts().Succeeded > 100 })
	r.setTenant(job.Default, job.TenantChange{Paused: job.Set(true)})
	paused := time.Now()
	r.finished(r.submit(1, func(_ int, s *store.Submission) { s.Tenant, s.Run.After = "other", 200*time.Millisecond })[0])
	resumed := time.Now().Truncate(time.Millisecond)
	r.setTenant(job.Default, job.TenantChange{Paused: job.Set(false)})
	r.awaitSucceeded(1501)
	for _, id := range ids {
		if at := r.get(id).StartedAt; at.After(paused) && at.Before(resumed) {
			t.Fatalf("job %d started during the pause", id)
		}
	}
}

func TestAQueuesRateHoldsOverNodesAndShards(t *testing.T) {
	t.Parallel()
	for _, shards := range []int{1, 4} {
		t.Run(fmt.Sprint(shards, " shards"), func(t *testing.T) {
			t.Parallel()
			const rate, burst, jobs = 100, 5, 150
			r := newRig(t, testbed.Redis(t), 3, shards)
			_, err := r.ChangeQueue(t.Context(), job.Default, job.QueueChange{Rate: job.Set[float64](rate), Burst: job.Set(burst)})
			r.ok(err)
			var mu sync.Mutex
			var starts []time.Time
			for range 3 {
				r.work(func(_ context.Context, j *rawJob) error {
					if time.Now().Before(j.StartedAt.Time) {
						t.Error("a handler ran ahead of its start")
					}
					mu.Lock()
					defer mu.Unlock()
					starts = append(starts, j.StartedAt.Time)
					return nil
				})
			}
			r.submit(jobs, func(i int, s *store.Submission) { s.Tenant = fmt.Sprint(i % 10) })
			r.awaitSucceeded(jobs)
			mu.Lock()
			defer mu.Unlock()
			slices.SortFunc(starts, time.Time.Compare)
			for i := range starts {
				for k := i; k < len(starts); k++ {
					if span := starts[k].Sub(starts[i]) + time.Millisecond; float64(k-i+1) > burst+rate*span.Seconds() {
						t.Fatalf("%d started within %v", k-i+1, span)
					}
				}
			}
		})
	}
}
