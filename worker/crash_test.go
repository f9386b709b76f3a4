package worker_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

var fiveSteps = job.Define[any]("five steps")

// fiveSteps kills its process as soon as it has recorded a step.
func (p process) fiveSteps(ctx context.Context, j *anyJob) error {
	var attempts []int
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		ran := false
		attempt, err := worker.Step(ctx, name, func(context.Context) (int, error) {
			p.log("ran", name)
			ran = true
			return j.Attempts, nil
		})
		if err != nil {
			return err
		}
		if ran {
			p.log("killed", j.Lease)
			p.die()
		}
		attempts = append(attempts, attempt)
	}
	return j.SetResult(attempts)
}

func TestSteps_RunOnceEachThoughTheWorkerIsKilledAfterEach(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	c := f.clients[0]
	// The lease is too long for a busy machine to lose, and is cut short once its worker is dead.
	f.supervise(time.Hour)
	j, err := c.Submit(t.Context(), fiveSteps.New(nil))
	f.must(err)
	for kill := range 5 {
		testbed.Eventually(t, "a kill", func() bool { return len(f.journal()) >= 2*kill+2 })
		var lease int64
		_, err := fmt.Sscanf(f.journal()[2*kill+1], "killed %d", &lease)
		f.must(err)
		_, err = c.Renew(t.Context(), lease, time.Second)
		f.must(err)
	}
	testbed.Eventually(t, "the job finishes", func() bool {
		j, err = c.Get(t.Context(), j.ID)
		f.must(err)
		return j.State.Finished()
	})
	ran := slices.DeleteFunc(f.journal(), func(line string) bool { return strings.HasPrefix(line, "killed") })
	if diff := cmp.Diff([]string{"ran a", "ran b", "ran c", "ran d", "ran e"}, ran); diff != "" {
		t.Error(diff)
	}
	if j.State != job.Succeeded || j.Attempts != 6 || string(j.Result) != "[1,2,3,4,5]" {
		t.Errorf("got %s after %d attempts with %s; errors %v", j.State, j.Attempts, j.Result, j.Errors)
	}
}

const serialQueues, jobsPerQueue = 100, 100

// position is a job's serial queue, and its index in that.
type position struct{ Queue, Index int }

var serialJob = job.Define[position]("serial", job.Backoff(time.Millisecond, 20*time.Millisecond))

// serialJob fails some jobs once or twice and some for good, and lets four kill their process.
func (p process) serialJob(ctx context.Context, j *worker.Job[position]) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	note := func(event string) { p.log(event, j.Args.Queue, j.Args.Index, j.ID, j.Attempts) }
	note("start")
	time.Sleep(2 * time.Millisecond) // the job's work, during which another of its queue could wrongly start
	n := j.Args.Index*serialQueues + j.Args.Queue
	switch {
	case n%2501 == 1234 && os.Mkdir(fmt.Sprint("killed-by-", n), 0o700) == nil:
		p.die()
	case n%997 == 0:
		note("done")
		return worker.Permanent(errAgain)
	case n%13 == 0 && j.Attempts <= 1+n%2:
		note("failed")
		return errAgain
	}
	note("done")
	return nil
}

// attempt is one run of a job, as the journal has it.
type attempt struct {
	position
	job    int64
	number int
}

func TestSerial_OrderHoldsThroughFailuresAndKilledWorkers(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3)
	for range 3 {
		f.supervise(2 * time.Second)
	}
	for index := range jobsPerQueue {
		specs := make([]job.Spec, serialQueues)
		for queue := range specs {
			specs[queue] = serialJob.New(position{queue, index}, job.Serial(fmt.Sprint("queue ", queue)))
		}
		_, err := f.clients[index%3].SubmitMany(t.Context(), specs)
		f.must(err)
	}
	var counts job.Counts
	for goal := int64(jobsPerQueue); goal <= serialQueues*jobsPerQueue; goal += jobsPerQueue { // so that the timeout is for each part, not for the whole
		testbed.Eventually(t, "more jobs finish", func() bool {
			stats, err := f.clients[0].Stats(t.Context())
			f.must(err)
			counts = stats.Jobs
			return counts.Succeeded+counts.Dead >= goal
		})
	}

	lastStarted := map[int]attempt{} // by serial queue
	lastEvent := map[int]string{}    // of that attempt
	running := map[attempt]bool{}
	var mostRunning, cutOff, retried int
	for _, text := range f.journal() {
		var event string
		var a attempt
		_, err := fmt.Sscan(text, &event, &a.Queue, &a.Index, &a.job, &a.number)
		f.must(err)
		before := lastStarted[a.Queue]
		switch {
		case event != "start" && a != before:
			continue // it outlived its lease, which the next start has checked
		case event != "start":
			mostRunning = max(mostRunning, len(running))
			delete(running, a)
			lastEvent[a.Queue] = event
			continue
		case lastEvent[a.Queue] == "start":
			f.wantExpired(before)
			clear(running) // a dead worker's runs do not count
			cutOff++
		case lastEvent[a.Queue] == "failed":
			retried++
		}
		isNext := lastEvent[a.Queue] == "done" && a.Index == before.Index+1
		isRetry := a.Index == before.Index
		if !isNext && !isRetry {
			t.Fatalf("serial queue %d started job %d after %q of job %d", a.Queue, a.Index, lastEvent[a.Queue], before.Index)
		}
		lastStarted[a.Queue] = a
		lastEvent[a.Queue] = event
		running[a] = true
	}
	for queue := range serialQueues {
		if lastStarted[queue].Index != jobsPerQueue-1 || lastEvent[queue] != "done" {
			t.Errorf("serial queue %d ended with %q of job %d", queue, lastEvent[queue], lastStarted[queue].Index)
		}
	}
	if counts.Dead != 11 || retried < 500 || cutOff < 4 || mostRunning < 5 {
		t.Errorf("got %d dead, %d retries, %d attempts cut off and %d running at once; want 11, and at least 500, 4 and 5",
			counts.Dead, retried, cutOff, mostRunning)
	}
}

// wantExpired checks that an attempt's lease expired. Only then may its serial queue go on before it has ended.
func (f *fixture) wantExpired(a attempt) {
	f.t.Helper()
	j, err := f.clients[0].Get(f.t.Context(), a.job)
	f.must(err)
	if !slices.ContainsFunc(j.Errors, func(f job.Failure) bool { return f.Attempt == a.number && strings.Contains(f.Error, "lease expired") }) {
		f.t.Fatalf("serial queue %d started a job while attempt %d of job %d was running; errors %v", a.Queue, a.number, a.Index, j.Errors)
	}
}
