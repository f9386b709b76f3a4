package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/bench/chaos/checker"
	"github.com/ninesharp/ninesharp/worker"
)

// A job's kind says what its handler does.
const (
	quickKind   = "quick"
	briefKind   = "brief"
	longKind    = "long" // outlasts the shortest lease, unless that is renewed
	flakyKind   = "flaky"
	snoozedKind = "snoozed"
	doomedKind  = "doomed"
)

// Workers on HTTP serve only the default queue.
const (
	contestQueue = "contest" // has few slots
	meteredQueue = "metered" // has a rate
)

const snooze = 200 * time.Millisecond

// Worker is the whole of a worker's process. It takes jobs from NATS, or else from Nodes over HTTP.
type Worker struct {
	Name  string
	Dir   string // of the history
	Lease time.Duration
	NATS  string
	Nodes []string

	record *checker.Recorder
}

// Run works until ctx ends.
func (w *Worker) Run(ctx context.Context) (err error) {
	if w.record, err = checker.NewRecorder(w.Dir, w.Name); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.record.Close()) }()
	loops, ctx := errgroup.WithContext(ctx)
	loops.Go(func() error { // a history with a hole in it proves nothing
		for w.record.Err() == nil && outlast(ctx, time.Second) {
			continue
		}
		return w.record.Err()
	})
	if w.NATS == "" {
		loops.Go(func() error { return w.poll(ctx) })
	} else {
		loops.Go(func() error { return w.pull(ctx, 300, job.Default) })
		loops.Go(func() error { return w.pull(ctx, 10, meteredQueue) })
		loops.Go(func() error { return w.pull(ctx, 8, contestQueue) })
	}
	return loops.Wait()
}

func (w *Worker) pull(ctx context.Context, slots int, queues ...string) error {
	conn, err := worker.Connect(w.NATS)
	if err != nil {
		return err
	}
	defer conn.Close()
	pool, err := worker.New(conn, worker.Name(w.Name), worker.Queues(queues...), worker.Concurrency(slots), worker.Lease(w.Lease), worker.Drain(0))
	if err != nil {
		return err
	}
	pool.HandleDefault(w.handle)
	return pool.Run(ctx)
}

// handle ignores its context, as the worst handler would, and so reports under leases that it has lost.
func (w *Worker) handle(_ context.Context, j *worker.Job[json.RawMessage]) error {
	w.record.Record(w.began(&j.Job, j.Lease))
	time.Sleep(lasts(j.Kind))
	report := outcome(&j.Job, j.Lease)
	w.record.Record(ended(report))
	switch {
	case report.Permanent:
		return worker.Permanent(errors.New(report.Error))
	case report.Outcome == job.OutcomeFailed:
		return errors.New(report.Error)
	case report.Outcome == job.OutcomeSnoozed:
		return worker.Snooze(snooze)
	}
	return j.SetResult(report.Result)
}

func (w *Worker) began(j *job.Job, lease int64) checker.Event {
	started := checker.At(j.StartedAt.Time)
	return checker.Event{Run: &checker.Run{
		Job: j.ID, Lease: lease, Worker: w.Name, HTTP: w.NATS == "", Sum: checker.SumOf(j.Payload),
		RunAt: checker.At(j.RunAt.Time), Started: started, Expires: started.Add(w.Lease), Began: checker.Now(),
	}}
}

func ended(report job.Report) checker.Event {
	return checker.Event{End: &checker.End{Lease: report.Lease, At: checker.Now(), Outcome: report.Outcome, Permanent: report.Permanent}}
}

func lasts(kind string) time.Duration {
	switch kind {
	case briefKind:
		return 200 * time.Millisecond
	case longKind:
		return 2500 * time.Millisecond
	}
	return 0
}

// outcome gives a success its lease's number as the result.
func outcome(j *job.Job, lease int64) job.Report {
	report := job.Report{Job: j.ID, Lease: lease, Outcome: job.OutcomeSucceeded}
	switch {
	case j.Kind == doomedKind || j.Kind == flakyKind && j.Attempts == 1:
		report.Outcome, report.Error, report.Permanent = job.OutcomeFailed, "as planned", j.Kind == doomedKind
	case j.Kind == snoozedKind && j.RunAt.Equal(j.ScheduledFor.Time):
		report.Outcome, report.RetryIn = job.OutcomeSnoozed, new(job.Duration(snooze))
	default:
		report.Result, _ = json.Marshal(lease) // a number always marshals
	}
	return report
}
