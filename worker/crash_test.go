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
			p.note("ran", name)
			ran = true
			return j.Attempts, nil
		})
		if err != nil {
			return err
		}
		if ran {
			p.note("killed", j.Lease)
			p.die()
		}
		attempts = append(attempts, attempt)
	}
	return j.SetResult(attempts)
}

func TestAJobWhoseWorkerIsKilledAfterEachStepRunsEachOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	c := s.clients[0]
	// The lease is too long for a busy machine to lose, and is cut short once its worker is dead.
	s.supervise(time.Hour)
	j, err := c.Submit(t.Context(), fiveSteps.New(nil))
	s.must(err)
	for kill := range 5 {
		testbed.Eventually(t, "a kill", func() bool { return len(s.journal()) >= 2*kill+2 })
		var lease int64
		_, err := fmt.Sscanf(s.journal()[2*kill+1], "killed %d", &lease)
		s.must(err)
		_, err = c.Renew(t.Context(), lease, time.Second)
		s.must(err)
	}
	testbed.Eventually(t, "the job finishes", func() bool {
		j, err = c.Get(t.Context(), j.ID)
		s.must(err)
		return j.State.Finished()
	})
	ran := slices.DeleteFunc(s.journal(), func(line string) bool { return strings.HasPrefix(line, "killed") })
	if diff := cmp.Diff([]string{"ran a", "ran b", "ran c", "ran d", "ran e"}, ran); diff != "" {
		t.Error(diff)
	}
	if j.State != job.Succeeded || j.Attempts != 6 || string(j.Result) != "[1,2,3,4,5]" {
		t.Errorf("got %s after %d attempts with %s; errors %v", j.State, j.Attempts, j.Result, j.Errors)
	}
}

const lines, perLine = 100, 100

// place is a job's line, and its turn in that.
type place struct{ Line, Turn int }

var inLine = job.Define[place]("in line", job.Backoff(time.Millisecond, 20*time.Millisecond))

// inLine fails some jobs once or twice and some for good, and lets four kill their process.
func (p process) inLine(ctx context.Context, j *worker.Job[place]) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	note := func(event string) { p.note(event, j.Args.Line, j.Args.Turn, j.ID, j.Attempts) }
	note("start")
	time.Sleep(2 * time.Millisecond)
	n := j.Args.Turn*lines + j.Args.Line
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

// run is one attempt, as the journal has it.
type run struct {
	place
	job     int64
	attempt int
}

func TestSerialJobsKeepTheirOrderThroughFailuresAndKilledWorkers(t *testing.T) {
	t.Parallel()
	s := newSite(t, 3)
	for range 3 {
		s.supervise(2 * time.Second)
	}
	for turn := range perLine {
		specs := make([]job.Spec, lines)
		for line := range specs {
			specs[line] = inLine.New(place{line, turn}, job.Serial(fmt.Sprint("line ", line)))
		}
		_, err := s.clients[turn%3].SubmitMany(t.Context(), specs)
		s.must(err)
	}
	var counts job.Counts
	for goal := int64(perLine); goal <= lines*perLine; goal += perLine { // patience for each part, not for the whole
		testbed.Eventually(t, "more jobs finish", func() bool {
			stats, err := s.clients[0].Stats(t.Context())
			s.must(err)
			counts = stats.Jobs
			return counts.Succeeded+counts.Dead >= goal
		})
	}

	last, state := map[int]run{}, map[int]string{} // by line
	together, most, cutOff, retried := map[run]bool{}, 0, 0, 0
	for _, text := range s.journal() {
		var event string
		var r run
		_, err := fmt.Sscan(text, &event, &r.Line, &r.Turn, &r.job, &r.attempt)
		s.must(err)
		before := last[r.Line]
		switch {
		case event != "start" && r != before:
			continue // it outlived its lease, which the next start has checked
		case event != "start":
			most = max(most, len(together))
			delete(together, r)
			state[r.Line] = event
			continue
		case state[r.Line] == "start":
			s.wantExpired(before)
			clear(together) // a dead worker's runs do not count
			cutOff++
		case state[r.Line] == "failed":
			retried++
		}
		if next := state[r.Line] == "done" && r.Turn == before.Turn+1; !next && r.Turn != before.Turn {
			t.Fatalf("line %d started turn %d after %q of turn %d", r.Line, r.Turn, state[r.Line], before.Turn)
		}
		last[r.Line], state[r.Line], together[r] = r, event, true
	}
	for line := range lines {
		if last[line].Turn != perLine-1 || state[line] != "done" {
			t.Errorf("line %d ended with %q of turn %d", line, state[line], last[line].Turn)
		}
	}
	t.Logf("%d dead, %d retries, %d runs cut off, up to %d lines at once", counts.Dead, retried, cutOff, most)
	if counts.Dead != 11 || retried < 500 || cutOff < 4 || most < 5 {
		t.Error("expected 11 dead, at least 500 retries and 4 runs cut off, and lines that ran side by side")
	}
}

// wantExpired checks the only excuse for starting a job before its line's last run has ended.
func (s *site) wantExpired(r run) {
	s.t.Helper()
	j, err := s.clients[0].Get(s.t.Context(), r.job)
	s.must(err)
	if !slices.ContainsFunc(j.Errors, func(f job.Failure) bool { return f.Attempt == r.attempt && strings.Contains(f.Error, "lease expired") }) {
		s.t.Fatalf("line %d started a job while attempt %d of turn %d was running; errors %v", r.Line, r.attempt, r.Turn, j.Errors)
	}
}
