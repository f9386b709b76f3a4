package dispatcher_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

// These tests are of package worker, which can do nothing without a dispatcher.

func TestWhatAHandlerDoesBecomesTheJobsOutcome(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AnyRedis(t), 1, 1)
	type args struct{ Do string }
	w := r.newWorker(r.nats, worker.Name("w1"))
	worker.Handle(w, job.Define[args]("test"), func(ctx context.Context, j *worker.Job[args]) error {
		switch j.Args.Do {
		case "fail":
			return errors.New("no\tluck\nat all")
		case "give up":
			return fmt.Errorf("wrapped: %w", worker.Permanent(errors.New("hopeless")))
		case "panic":
			panic("oh no")
		case "exit":
			runtime.Goexit()
		case "overrun":
			<-ctx.Done()
			return ctx.Err()
		case "snooze":
			if j.RunAt.Equal(j.ScheduledFor.Time) {
				return worker.Snooze(time.Millisecond)
			}
		case "nest":
			return j.SetResult(json.RawMessage(strings.Repeat("[", 257) + strings.Repeat("]", 257)))
		case "say too much":
			return j.SetResult(strings.Repeat("x", job.MaxResultBytes))
		}
		return j.SetResult([]any{"<ok>", j.Key, j.Labels, j.Traceparent})
	})
	r.background(w.Run)

	for payload, want := range map[string]struct {
		state    job.State
		attempts int
		text     string
	}{
		`{}`:                    {job.Succeeded, 1, `["<ok>","{}",{"a":"b"},"00-trace"]`},
		`{"Do":"snooze"}`:       {job.Succeeded, 1, "<ok>"},
		`{"Do":"fail"}`:         {job.Dead, 2, "no\tluck\nat all"},
		`{"Do":"give up"}`:      {job.Dead, 1, "wrapped: hopeless"},
		`{"Do":"panic"}`:        {job.Dead, 2, "panic: oh no\n\ngoroutine"},
		`{"Do":"exit"}`:         {job.Dead, 2, "Goexit"},
		`{"Do":"overrun"}`:      {job.Dead, 2, "timed out"},
		`{"Do":"say too much"}`: {job.Dead, 2, "at most 65536 bytes"},
		`{"Do":"nest"}`:         {job.Dead, 2, "256 levels"},
		`{"Do":5}`:              {job.Dead, 1, "does not decode"},
	} {
		j := r.finished(r.submit(1, func(_ int, s *store.Submission) {
			s.Payload, s.MaxAttempts, s.Key = []byte(payload), 2, payload
			s.Labels, s.Traceparent = map[string]string{"a": "b"}, "00-trace"
			if strings.Contains(payload, "overrun") {
				s.Timeout = 300 * time.Millisecond
			}
		})[0])
		text := string(j.Result)
		if len(j.Errors) > 0 {
			text = j.Errors[0].Error
		}
		if j.State != want.state || j.Attempts != want.attempts || j.Worker != "w1" || !strings.Contains(text, want.text) {
			t.Errorf("%s: got %s after %d attempts on %s with %q, want %+v", payload, j.State, j.Attempts, j.Worker, text, want)
		}
	}
}

func TestMiddlewareWrapsHandlersInOrder(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AnyRedis(t), 1, 1)
	w := r.newWorker(r.nats)
	for _, name := range []string{"outer", "inner"} {
		w.Use(func(next worker.Handler) worker.Handler {
			return func(ctx context.Context, j *rawJob) error { return fmt.Errorf("%s: %w", name, next(ctx, j)) }
		})
	}
	w.HandleDefault(func(context.Context, *rawJob) error { return worker.Permanent(errors.New("handler")) })
	r.background(w.Run)
	same(t, "error", r.finished(r.submit(1, nil)[0]).Errors[0].Error, "outer: inner: handler")
}

func TestAnUnknownKindIsSnoozedThroughADeployAndThenFails(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AnyRedis(t), 1, 1)
	w := r.newWorker(r.nats)
	worker.Handle(w, job.Define[int]("other"), func(context.Context, *worker.Job[int]) error { return nil })
	r.background(w.Run)
	ids := r.submit(2, func(i int, s *store.Submission) {
		s.MaxAttempts, s.Run.At = 1, time.Now().Add(-time.Duration(10+5*i)*time.Minute)
	})
	same(t, "error", strings.HasSuffix(r.finished(ids[1]).Errors[0].Error, `no handler for kind "test"`), true)
	testbed.Eventually(t, "the snooze", func() bool { return r.get(ids[0]).RunAt.After(time.Now()) })
	j := r.get(ids[0])
	same(t, "state and attempts", fmt.Sprint(j.State, j.Attempts), fmt.Sprint(job.Waiting, 0))
}

func TestAJobThatOutlastsItsLeaseRunsOnce(t *testing.T) {
	t.Parallel()
	r, ran := newRig(t, testbed.Redis(t), 1, 1), &runs{}
	const lease = 4 * time.Second
	for range 2 {
		r.work(func(ctx context.Context, j *rawJob) error {
			select {
			case <-time.After(lease * 3 / 2):
				return ran.handle(ctx, j)
			case <-ctx.Done():
				return ctx.Err()
			}
		}, worker.Lease(lease))
	}
	same(t, "attempts", r.finished(r.submit(1, nil)[0]).Attempts, 1)
	ran.wantOnceEach(t, 1)
}

// untilCancelled returns a handler that says when it has started, and then why it was cancelled.
func untilCancelled(started chan<- int64, causes chan<- error) worker.Handler {
	return func(ctx context.Context, j *rawJob) error {
		started <- j.ID
		<-ctx.Done()
		causes <- context.Cause(ctx)
		return ctx.Err()
	}
}

func TestAWorkerThatIsCutOffCancelsItsHandlerWithNoWordFromANode(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.Redis(t), 1, 1)
	link := testbed.Proxy(t, r.nats)
	started, causes := make(chan int64, 9), make(chan error, 9)
	w := r.newWorker(link.URL, worker.Lease(2*time.Second), worker.Concurrency(1))
	w.HandleDefault(untilCancelled(started, causes))
	r.background(w.Run)
	id := r.submit(1, func(_ int, s *store.Submission) { s.MaxAttempts = 1 })[0]
	receive(t, "the start", started)
	link.Cut()
	same(t, "cause", receive(t, "the cancel", causes), worker.ErrLeaseLost)
	same(t, "state", r.finished(id).State, job.Dead)
	link.Mend()
}

func TestAJobCancelledByForceStaysCancelled(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.Redis(t), 1, 1)
	started, causes := make(chan int64, 9), make(chan error, 9)
	stop := r.work(untilCancelled(started, causes), worker.Lease(3*time.Second))
	id := r.submit(1, nil)[0]
	receive(t, "the start", started)
	r.ok(r.Cancel(t.Context(), id, true))
	same(t, "cause", receive(t, "the cancel", causes), worker.ErrLeaseLost)
	stop() // so the handler's error has been reported
	j := r.get(id)
	same(t, "state and errors", fmt.Sprint(j.State, len(j.Errors)), fmt.Sprint(job.Cancelled, 0))
}

func TestAStoppingWorkerFinishesWhatItCanAndReleasesTheRest(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AnyRedis(t), 1, 1)
	started, causes := make(chan int64, 9), make(chan error, 9)
	stopping, testOver := make(chan struct{}), make(chan struct{})
	defer close(testOver)
	ids := r.submit(10, func(i int, s *store.Submission) { s.Kind = []string{"quick", "slow", "deaf"}[min(i, 2)] })
	w := r.newWorker(r.nats, worker.Concurrency(3), worker.Drain(time.Second))
	w.HandleDefault(func(ctx context.Context, j *rawJob) error {
		if j.Kind == "slow" {
			return untilCancelled(started, causes)(ctx, j)
		}
		started <- j.ID
		if j.Kind == "quick" {
			<-stopping
			return nil
		}
		<-testOver
		return nil
	})
	stop := r.background(func(ctx context.Context) error {
		context.AfterFunc(ctx, func() { close(stopping) })
		return w.Run(ctx)
	})
	for range 3 {
		receive(t, "a start", started)
	}
	stop()
	same(t, "cause", receive(t, "the cancel", causes), worker.ErrStopping)
	same(t, "counts", r.counts(), job.Counts{Waiting: 9, Due: 9, Succeeded: 1})
	for _, id := range ids[1:] {
		same(t, "attempts", r.get(id).Attempts, 0)
	}
}
