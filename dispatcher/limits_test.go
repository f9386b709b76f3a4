package dispatcher_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

func TestLimits_ACapOfOneHoldsOverNodesWorkersRetriesAndPriorities(t *testing.T) {
	t.Parallel()
	f := newFixtureOn(t, store.Config{URL: testbed.Redis(t)}, testbed.NATS(t), 3)
	f.SetTenant(job.Default, storetest.MaxRunning(1))
	var running atomic.Int32
	for i := range 50 {
		f.work(func(ctx context.Context, j *rawJob) error {
			defer running.Add(-1)
			if n := running.Add(1); n > 1 {
				t.Errorf("%d handlers ran at once", n)
			}
			// The call also keeps this handler running for long enough to overlap with another.
			stats, err := f.Stats(ctx)
			if err == nil && stats.Jobs.Running > 1 {
				t.Errorf("%d jobs were running at once", stats.Jobs.Running)
			}
			if j.Kind == "fails once" && j.Attempts == 1 {
				return errors.New("once more")
			}
			return nil
		}, worker.Concurrency(2), worker.Queues(fmt.Sprint("q", i%2)))
	}
	f.submitEach(150, func(i int, s *store.Submission) {
		s.Priority = protocol.Priorities()[i%3]
		s.Queue = fmt.Sprint("q", i%2)
		if i/6%3 == 0 { // a third of each priority in each queue
			s.Kind = "fails once"
			noBackoff(s)
		}
	})
	f.awaitSucceeded(150)
}

// heldJobs is a handler that says when each job starts, and lets one finish for each value sent to finish.
type heldJobs struct {
	started chan job.Job
	finish  chan struct{}
}

func newHeldJobs() heldJobs {
	return heldJobs{started: make(chan job.Job, 10_000), finish: make(chan struct{}, 10_000)}
}

func (held heldJobs) handle(ctx context.Context, j *rawJob) error {
	held.started <- j.Job
	select {
	case <-held.finish:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestFairness_AJobBehindAFloodGetsTheNextFreeSlot(t *testing.T) {
	t.Parallel()
	f := newFixtureOn(t, store.Config{URL: testbed.Redis(t)}, testbed.NATS(t), 3)
	held := newHeldJobs()
	f.SubmitN(5000)
	f.work(held.handle, worker.Concurrency(200))
	for range 200 {
		receive(t, "the flood's jobs", held.started)
	}
	for _, option := range []storetest.Option{storetest.Tenant("second"), storetest.Priority(job.High)} {
		id := f.SubmitOne(option)
		held.finish <- struct{}{}
		storetest.Equal(t, "the next job", receive(t, "a start", held.started).ID, id)
	}
}

func TestFairness_AnIdleWorkerGetsTheJobThatABusyOneHasNoSlotFor(t *testing.T) {
	t.Parallel()
	f := newFixtureOn(t, store.Config{URL: testbed.Redis(t)}, testbed.NATS(t), 3)
	held := newHeldJobs()
	f.work(held.handle, worker.Concurrency(2), worker.Name("busy"))
	f.SubmitN(2)
	receive(t, "a start", held.started)
	receive(t, "a start", held.started)
	f.work(func(context.Context, *rawJob) error { return nil }, worker.Name("idle"))
	for _, priority := range protocol.Priorities() { // the busy one still has pulls open for two of these
		j := f.awaitFinished(f.SubmitOne(storetest.Priority(priority)))
		storetest.Equal(t, "worker", j.Worker, "idle")
		storetest.Below(t, "its wait, which no expiry of a ticket may cause", j.StartedAt.Sub(j.RunAt.Time), protocol.TicketLifetime)
	}
	workers, err := f.Workers(t.Context())
	f.Must(err)
	busy := workers[0]
	storetest.Equal(t, "the first worker", busy.Name, "busy")
	storetest.Equal(t, "its slots", *busy.Slots, 2)
	storetest.Equal(t, "its running jobs", busy.Running, 2)
	storetest.DeepEqual(t, "its queues", busy.Queues, []string{job.Default})
}

func TestLimits_NoJobStartsOnceAPauseIsAnswered(t *testing.T) {
	t.Parallel()
	f := newFixtureOn(t, store.Config{URL: testbed.Redis(t)}, testbed.NATS(t), 3)
	const backlog = 200
	f.SubmitN(backlog)
	ran := &runLog{}
	handle, stopSubmitting := f.keepBusy(ran.handle)
	f.work(handle)
	testbed.Eventually(t, "work to be under way", func() bool { return f.Counts().Succeeded > 100 })

	f.SetTenant(job.Default, job.TenantChange{Paused: job.Set(true)})
	paused := time.Now()
	f.awaitFinished(f.SubmitOne(storetest.Tenant("other"), delay(200*time.Millisecond)))
	resumed := time.Now().Truncate(time.Millisecond)
	f.SetTenant(job.Default, job.TenantChange{Paused: job.Set(false)})

	f.awaitSucceeded(backlog + 1 + stopSubmitting())
	for _, j := range ran.jobs() {
		if j.Tenant == job.Default && j.StartedAt.After(paused) && j.StartedAt.Before(resumed) {
			t.Fatalf("job %d started at %v, during the pause from %v to %v", j.ID, j.StartedAt, paused, resumed)
		}
	}
}

func TestLimits_AQueuesRateHoldsOverNodesAndShards(t *testing.T) {
	t.Parallel()
	for _, shards := range []int{1, 4} {
		t.Run(fmt.Sprint(shards, " shards"), func(t *testing.T) {
			t.Parallel()
			const rate, burst, jobs = 100, 5, 150
			f := newFixtureOn(t, store.Config{URL: testbed.Redis(t), Shards: shards}, testbed.NATS(t), 3)
			f.SetQueue(job.Default, job.QueueChange{Rate: job.Set[float64](rate), Burst: job.Set(burst)})
			ran := &runLog{}
			for range 3 {
				f.work(func(ctx context.Context, j *rawJob) error {
					if early := time.Until(j.StartedAt.Time); early > 0 {
						t.Errorf("the handler of job %d ran %v ahead of its start", j.ID, early)
					}
					return ran.handle(ctx, j)
				})
			}
			began := time.Now()
			f.submitEach(jobs, func(i int, s *store.Submission) { s.Tenant = fmt.Sprint(i % 10) })
			f.awaitSucceeded(jobs)

			var starts []time.Duration
			for _, j := range ran.jobs() {
				starts = append(starts, j.StartedAt.Sub(began))
			}
			slices.Sort(starts)
			storetest.WithinRate(t, starts, rate, burst, time.Millisecond)
		})
	}
}
