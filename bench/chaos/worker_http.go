package chaos

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/bench/chaos/internal/checker"
	"github.com/ninesharp/ninesharp/internal/retry"
)

const (
	// A worker on HTTP takes a few jobs at a time and then pauses, which leaves most of the load to NATS.
	leaseBatch = 20
	leasePause = 100 * time.Millisecond
	// overrunEvery is how often it keeps a job past the end of its lease on purpose.
	overrunEvery = 500 * time.Millisecond
)

// workOverHTTP leases and reports jobs until ctx ends.
func (w *Worker) workOverHTTP(ctx context.Context) error {
	c, err := newCaller(w.Nodes)
	if err != nil {
		return err
	}
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		var lastOverrun time.Time
		for retry.Sleep(ctx, leasePause) == nil {
			leases, err := w.lease(ctx, c)
			if err != nil {
				return err
			}
			if len(leases) > 0 && leases[0].Job.Attempts == 1 && time.Since(lastOverrun) > overrunEvery {
				late := leases[0]
				leases = leases[1:]
				lastOverrun = time.Now()
				tasks.Go(func() error { return w.overrun(ctx, c.fork(), late) })
			}
			if err := w.workAndReport(ctx, c, leases); err != nil {
				return err
			}
		}
		return nil
	})
	return tasks.Wait()
}

func (w *Worker) lease(ctx context.Context, c *caller) (leases []job.Lease, err error) {
	err = c.repeat(ctx, "leases", func(ctx context.Context, node *client.Client) (err error) {
		leases, err = node.LeaseMany(ctx, client.LeaseRequest{Worker: w.Name, Length: w.Lease, Wait: time.Second}, leaseBatch)
		return err
	})
	for _, lease := range leases {
		w.recordRun(&lease.Job, lease.Number)
	}
	return leases, err
}

// workAndReport does some jobs side by side, and reports them together.
func (w *Worker) workAndReport(ctx context.Context, c *caller, leases []job.Lease) error {
	var longest time.Duration
	reports := make([]job.Report, len(leases))
	for i, lease := range leases {
		longest = max(longest, workTime(lease.Job.Kind))
		reports[i] = outcome(&lease.Job, lease.Number)
	}
	if err := retry.Sleep(ctx, longest); err != nil {
		return err
	}
	for _, report := range reports {
		w.recordEnd(report)
	}
	return c.repeat(ctx, "reports to be answered", func(ctx context.Context, node *client.Client) (unanswered error) {
		sent := checker.Now()
		refusals, requestErr := node.ReportMany(ctx, reports)
		for i, report := range reports {
			reportErr := requestErr
			if requestErr == nil {
				reportErr = refusals[i]
			}
			call, err := classify(sent, reportErr)
			unanswered = cmp.Or(unanswered, err)
			if report.Outcome == job.OutcomeSucceeded {
				w.history.Record(checker.Event{Report: &checker.Report{Call: call, Job: report.Job, Lease: report.Lease}})
			}
		}
		return unanswered
	})
}

// overrun waits until just after a lease has expired, which is often before the sweeper has seen it.
// For half of the jobs it then reports, and for the other half it renews. Both must be refused.
func (w *Worker) overrun(ctx context.Context, c *caller, lease job.Lease) error {
	expired := lease.Job.StartedAt.Add(w.Lease + time.Millisecond)
	if retry.Sleep(ctx, time.Until(expired)) != nil {
		return nil // the worker is stopping
	}
	if lease.Job.StartedAt.UnixMilli()%2 == 0 {
		return w.workAndReport(ctx, c, []job.Lease{lease})
	}
	return c.repeat(ctx, "a renewal to be answered", func(ctx context.Context, node *client.Client) error {
		sent := checker.Now()
		_, err := node.Renew(ctx, lease.Number, 0)
		call, err := classify(sent, err)
		w.history.Record(checker.Event{Report: &checker.Report{Call: call, Job: lease.Job.ID, Lease: lease.Number, Renew: true}})
		return err
	})
}
