package dispatcher_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

func gives[R any](result R) func(context.Context) (R, error) {
	return func(context.Context) (R, error) { return result, nil }
}

func TestSave_ACheckpointSavedAtTheEndOfADrainReachesTheNextWorker(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AnyRedis(t))
	id := f.SubmitOne()
	stop := f.work(func(ctx context.Context, j *rawJob) error {
		for i := range 100_001 {
			_ = j.Progress(float64(i) / 400_000)
		}
		<-ctx.Done()
		return errors.Join(j.Checkpoint("<row 7>"), j.Progress(0.5), ctx.Err())
	})
	testbed.Eventually(t, "the progress", func() bool {
		progress := f.Job(id).Progress
		return progress != nil && *progress == 0.25
	})
	stop()

	f.work(func(_ context.Context, j *rawJob) error {
		var row string
		err := j.LastCheckpoint(&row)
		return errors.Join(err, j.SetResult([]any{row, j.Job.Progress}))
	})
	j := f.awaitFinished(id)
	storetest.Equal(t, "attempts", j.Attempts, 1)
	storetest.Equal(t, "result", string(j.Result), `["<row 7>",0.5]`)
}

func TestSave_ASleepingJobHoldsNoSlotAndGoesBackToSleepIfWokenEarly(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AnyRedis(t))
	var runs, charges atomic.Int64
	f.work(func(ctx context.Context, j *rawJob) error {
		runs.Add(1)
		length, _ := time.ParseDuration(j.Kind)
		if _, err := worker.Step(ctx, "charge", func(context.Context) (int64, error) { return charges.Add(1), nil }); err != nil {
			return err
		}
		return worker.Sleep(ctx, "wait", length)
	}, worker.Concurrency(1))

	long := f.SubmitOne(storetest.Kind("720h"), maxAttempts(1))
	asleepAfter := func(run int64) {
		t.Helper()
		testbed.Eventually(t, "the sleep", func() bool { return runs.Load() == run && f.Job(long).State == job.Waiting })
		j := f.Job(long)
		late := j.RunAt.Sub(j.Steps[1].Until.Time)
		storetest.Equal(t, "attempts", j.Attempts, 0)
		storetest.AtLeast(t, "from the sleep's end to the run time", late, 0)
		storetest.Below(t, "from the sleep's end to the run time", late, time.Minute)
	}
	asleepAfter(1)
	_, err := f.Edit(t.Context(), long, store.Edit{Run: &store.When{}})
	f.Must(err)
	asleepAfter(2)
	f.Must(f.Cancel(t.Context(), long, false))
	_, err = f.Replay(t.Context(), long)
	f.Must(err)
	asleepAfter(3)

	j := f.awaitFinished(f.SubmitOne(storetest.Kind("200ms"), maxAttempts(1)))
	storetest.Equal(t, "state", j.State, job.Succeeded)
	storetest.Equal(t, "attempts", j.Attempts, 1)
	storetest.Equal(t, "charges", charges.Load(), 2)
	storetest.AtLeast(t, "time asleep", j.StartedAt.Sub(j.Steps[1].At.Time), 200*time.Millisecond)
}

func TestSave_AWorkerThatLostItsLeaseRecordsNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.Redis(t))
	started := make(chan int64, 9)
	lost := make(chan struct{})
	answers := make(chan error, 9)
	f.work(func(ctx context.Context, j *rawJob) error {
		_, err := worker.Step(ctx, "charge", func(context.Context) (string, error) {
			started <- j.Lease
			<-lost
			return "stale", nil
		})
		answers <- err
		answers <- j.Checkpoint("stale")
		answers <- context.Cause(ctx)
		return nil
	}, worker.Concurrency(1), worker.Lease(time.Hour)) // so that no renewal tells it first
	id := f.SubmitOne()
	f.Must(f.Release(t.Context(), receive(t, "the start", started)))
	testbed.Eventually(t, "another worker has the job", func() bool {
		leases, err := f.Lease(t.Context(), store.LeaseRequest{Worker: "other", Queues: []string{job.Default}, Length: time.Hour, Count: 1})
		f.Must(err)
		return len(leases) == 1
	})
	close(lost)
	for _, what := range []string{"the step", "the checkpoint", "the context"} {
		storetest.ErrorIs(t, what, receive(t, what, answers), worker.ErrLeaseLost)
	}
	j := f.Job(id)
	storetest.Equal(t, "state", j.State, job.Running)
	storetest.Equal(t, "checkpoint", string(j.Checkpoint), "")
	storetest.Empty(t, "steps", j.Steps)
}

func TestSave_WaitsOutALossOfTheNodes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AnyRedis(t))
	proxy := testbed.Proxy(t, f.natsURL)
	nc := f.connect(proxy.URL)
	sentBeforeCut := make(chan uint64, 9)
	f.workOn(nc, func(ctx context.Context, _ *rawJob) error {
		_, err := worker.Step(ctx, "charge", func(context.Context) (int, error) {
			proxy.Cut()
			sentBeforeCut <- nc.Stats().OutMsgs
			return 17, nil
		})
		return err
	}, worker.Lease(time.Hour))
	id := f.SubmitOne()
	before := receive(t, "the step", sentBeforeCut)
	testbed.Eventually(t, "the worker to send its save", func() bool { return nc.Stats().OutMsgs > before })
	storetest.Empty(t, "steps while the worker is cut off", f.Job(id).Steps)
	proxy.Mend()

	j := f.awaitFinished(id)
	storetest.Equal(t, "attempts", j.Attempts, 1)
	storetest.Equal(t, "the step's result", string(j.Steps[0].Result), "17")
}

func TestSave_JobsThatSavedAllTheyMayComeBackWhole(t *testing.T) {
	t.Parallel()
	f := newFixtureOn(t, store.Config{URL: testbed.Redis(t), Shards: 2}, testbed.NATS(t), 1)
	text := strings.Repeat("<", job.MaxResultBytes-100)
	f.work(func(ctx context.Context, j *rawJob) error {
		var steps errgroup.Group
		for i := range 4 {
			steps.Go(func() error {
				got, err := worker.Step(ctx, strconv.Itoa(i), gives(text+strconv.Itoa(j.Attempts)))
				if err == nil && got != text+"1" {
					return worker.Permanent(errors.New("a step ran again"))
				}
				return err
			})
		}
		if err := steps.Wait(); err != nil || j.Attempts == 1 {
			return errors.Join(err, j.Checkpoint(text), errors.New("once more"))
		}
		var checkpoint string
		if err := j.LastCheckpoint(&checkpoint); err != nil || checkpoint != text {
			return worker.Permanent(errors.New("the checkpoint is lost"))
		}
		_, err := worker.Step(ctx, "one too many", gives(text))
		return err
	})
	payload := []byte(strings.Repeat("1", job.MaxPayloadBytes))
	ids := f.submitEach(6, func(i int, s *store.Submission) {
		s.Payload = payload
		s.Tenant = strconv.Itoa(i)
		noBackoff(s)
	})
	for _, id := range ids {
		j := f.awaitFinished(id)
		storetest.Equal(t, "state", j.State, job.Dead)
		storetest.Equal(t, "attempts", j.Attempts, 2)
		storetest.Equal(t, "error", j.Errors[1].Error, `step "one too many" would take the job's steps past 256 KiB in all; keep large results elsewhere, and record where`)
	}
}
