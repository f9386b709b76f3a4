package worker_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/worker"
	"github.com/ninesharp/ninesharp/worker/workertest"
)

type anyJob = worker.Job[any]

var errAgain = errors.New("once more")

// step runs a step that returns value, and returns its error.
func step[R any](ctx context.Context, name string, value R) error {
	_, err := worker.Step(ctx, name, func(context.Context) (R, error) { return value, nil })
	return err
}

func TestSteps_ResultIsTheSameOnEveryAttempt(t *testing.T) {
	t.Parallel()
	type invoice struct {
		Amount any
		hidden int
	}
	var seen []string
	workertest.Run(t, func(ctx context.Context, j *anyJob) error {
		got, err := worker.Step(ctx, "charge", func(context.Context) (invoice, error) { return invoice{j.Attempts, 7}, nil })
		seen = append(seen, fmt.Sprintf("%T %v %v", got.Amount, got, err))
		return errAgain
	}, nil, job.MaxAttempts(2)).Finish()
	if got, want := strings.Join(seen, ", "), "float64 {1 0} <nil>, float64 {1 0} <nil>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSteps_MisuseKillsTheJobWithItsCause(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("x", job.MaxResultBytes-2)
	// redeploy stands for a deploy that changes the handler between two attempts.
	redeploy := func(j *anyJob, first, second func() error) error {
		if j.Attempts == 1 {
			return errors.Join(first(), errAgain)
		}
		return second()
	}
	for want, handler := range map[string]func(context.Context, *anyJob) error{
		`"a" is used twice`:       func(ctx context.Context, _ *anyJob) error { return errors.Join(step(ctx, "a", 1), step(ctx, "a", 2)) },
		`name of step "": `:       func(ctx context.Context, _ *anyJob) error { return step(ctx, "", 1) },
		`no control characters`:   func(ctx context.Context, _ *anyJob) error { return worker.Sleep(ctx, "a\tb", 0) },
		`"a": expected at most 6`: func(ctx context.Context, _ *anyJob) error { return step(ctx, "a", large+"x") },
		`cannot be marshalled`:    func(ctx context.Context, _ *anyJob) error { return step(ctx, "a", math.NaN()) },
		`"d" would take the job's steps past 256 KiB`: func(ctx context.Context, _ *anyJob) error {
			return errors.Join(step(ctx, "a", large), step(ctx, "b", large), step(ctx, "c", large), step(ctx, "d", large))
		},
		`"a" does not decode as int`: func(ctx context.Context, j *anyJob) error {
			return redeploy(j, func() error { return step(ctx, "a", "text") }, func() error { return step(ctx, "a", 1) })
		},
		`both a step and a sleep`: func(ctx context.Context, j *anyJob) error {
			return redeploy(j, func() error { return step(ctx, "a", 1) }, func() error { return worker.Sleep(ctx, "a", time.Hour) })
		},
	} {
		if r := workertest.Run(t, handler, nil).Finish(); r.State != job.Dead || r.Attempts > 2 || !strings.Contains(r.Err.Error(), want) {
			t.Errorf("got %s after %d attempts with %v, want %q", r.State, r.Attempts, r.Err, want)
		}
	}
	if err := step(t.Context(), "a", 1); err == nil || !strings.Contains(err.Error(), "workertest.Run") {
		t.Errorf("outside a handler: got %v", err)
	}
}

func TestSteps_FailedOneIsNotRecordedAndMayBeRetried(t *testing.T) {
	t.Parallel()
	r := workertest.Run(t, func(ctx context.Context, _ *anyJob) error {
		if _, err := worker.Step(ctx, "a", func(context.Context) (int, error) { return 1, errAgain }); !errors.Is(err, errAgain) {
			return fmt.Errorf("the failure came back as %w", err)
		}
		return step(ctx, "a", 2)
	}, nil)
	if r.Err != nil || len(r.Steps) != 1 || string(r.Steps[0].Result) != "2" {
		t.Errorf("got %v and the steps %+v", r.Err, r.Steps)
	}
}

func TestSteps_RunOnceEachFromManyGoroutines(t *testing.T) {
	t.Parallel()
	var ran atomic.Int64
	r := workertest.Run(t, func(ctx context.Context, j *anyJob) error {
		group, ctx := errgroup.WithContext(ctx)
		for i := range 50 {
			group.Go(func() error {
				_, err := worker.Step(ctx, strconv.Itoa(i), func(context.Context) (int64, error) { return ran.Add(1), nil })
				return errors.Join(err, j.Progress(0.5), j.Checkpoint(i), j.LastCheckpoint(new(int)))
			})
		}
		if err := group.Wait(); err != nil {
			return worker.Permanent(err)
		}
		return errAgain
	}, nil, job.MaxAttempts(2)).Finish()
	if r.Attempts != 2 || ran.Load() != 50 || len(r.Steps) != 50 {
		t.Errorf("got %d runs of %d steps in %d attempts; error %v", ran.Load(), len(r.Steps), r.Attempts, r.Err)
	}
}

func TestSteps_NoneStartsAfterASleepOrTheContextsEnd(t *testing.T) {
	t.Parallel()
	careless := workertest.Run(t, func(ctx context.Context, _ *anyJob) error {
		_ = worker.Sleep(ctx, "wait", time.Hour)
		_ = step(ctx, "remind", 1)
		return nil
	}, nil)
	if careless.Wait != time.Hour || len(careless.Steps) != 1 || len(careless.Next().Steps) != 2 {
		t.Errorf("with Sleep's error dropped: got %s for %v with the steps %+v", careless.State, careless.Wait, careless.Steps)
	}
	late := workertest.Run(t, func(ctx context.Context, _ *anyJob) error {
		<-ctx.Done()
		return step(ctx, "a", 1)
	}, nil, job.Timeout(time.Millisecond))
	if !errors.Is(late.Err, worker.ErrTimeout) || len(late.Steps) != 0 {
		t.Errorf("after the timeout: got %v and the steps %+v", late.Err, late.Steps)
	}
}

func TestSave_BadProgressAndCheckpointsChangeNothing(t *testing.T) {
	t.Parallel()
	var stray *anyJob
	r := workertest.Run(t, func(_ context.Context, j *anyJob) error {
		stray = j
		err := errors.Join(j.Progress(1), j.Checkpoint("kept"))
		for i, refused := range []error{
			j.Progress(50), j.Progress(-1), j.Progress(math.NaN()),
			j.Checkpoint(strings.Repeat("x", job.MaxCheckpointBytes)), j.Checkpoint(math.NaN()), j.LastCheckpoint(new(int)),
		} {
			if refused == nil {
				t.Errorf("call %d was accepted", i)
			}
		}
		return err
	}, nil)
	if r.Err != nil || *r.Progress != 1 || string(r.Checkpoint) != `"kept"` || stray.Checkpoint("late") == nil {
		t.Errorf("got %v, progress %v and the checkpoint %s, or a save after the end", r.Err, *r.Progress, r.Checkpoint)
	}
}
