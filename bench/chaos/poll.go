package chaos

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/bench/chaos/checker"
)

const (
	// A worker on HTTP takes so many jobs at a time and then rests, which leaves most of the load to NATS.
	pollCount = 20
	pollRest  = 100 * time.Millisecond
	// overstayEvery is how often it keeps a job past its lease on purpose.
	overstayEvery = 500 * time.Millisecond
)

// poll works over HTTP until ctx ends.
func (w *Worker) poll(ctx context.Context) error {
	c, err := newCaller(w.Nodes)
	if err != nil {
		return err
	}
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		for overstayed := (time.Time{}); outlast(ctx, pollRest); {
			leases, err := w.lease(ctx, &c)
			if err != nil {
				return err
			}
			if len(leases) > 0 && leases[0].Job.Attempts == 1 && time.Since(overstayed) > overstayEvery {
				late, c := leases[0], c.fork()
				tasks.Go(func() error { return w.overstay(ctx, &c, late) })
				overstayed, leases = time.Now(), leases[1:]
			}
			if err := w.work(ctx, &c, leases); err != nil {
				return err
			}
		}
		return nil
	})
	return tasks.Wait()
}

func (w *Worker) lease(ctx context.Context, c *caller) (leases []job.Lease, err error) {
	err = c.insist(ctx, "leases", func(ctx context.Context, node *client.Client) (err error) {
		leases, err = node.LeaseMany(ctx, client.LeaseRequest{Worker: w.Name, Length: w.Lease, Wait: time.Second}, pollCount)
		return err
	})
	for i := range leases {
		w.record.Record(w.began(&leases[i].Job, leases[i].Number))
	}
	return leases, err
}

// work does some jobs side by side, and reports them together.
func (w *Worker) work(ctx context.Context, c *caller, leases []job.Lease) error {
	var longest time.Duration
	reports := make([]job.Report, len(leases))
	for i := range leases {
		longest, reports[i] = max(longest, lasts(leases[i].Job.Kind)), outcome(&leases[i].Job, leases[i].Number)
	}
	time.Sleep(longest)
	for _, report := range reports {
		w.record.Record(ended(report))
	}
	return c.insist(ctx, "reports to be answered", func(ctx context.Context, node *client.Client) (unsettled error) {
		sent := checker.Now()
		refusals, failed := node.ReportMany(ctx, reports)
		for i, report := range reports {
			refusal := failed
			if failed == nil {
				refusal = refusals[i]
			}
			call, err := answered(sent, refusal)
			if unsettled = cmp.Or(unsettled, err); report.Outcome == job.OutcomeSucceeded {
				w.record.Record(checker.Event{Report: &checker.Report{Call: call, Job: report.Job, Lease: report.Lease}})
			}
		}
		return unsettled
	})
}

// overstay waits until just after a lease has ended, often before it is swept, and then reports or renews.
func (w *Worker) overstay(ctx context.Context, c *caller, lease job.Lease) error {
	if !outlast(ctx, time.Until(lease.Job.StartedAt.Add(w.Lease+time.Millisecond))) {
		return nil
	}
	if lease.Job.StartedAt.UnixMilli()%2 == 0 {
		return w.work(ctx, c, []job.Lease{lease})
	}
	return c.insist(ctx, "a renewal to be answered", func(ctx context.Context, node *client.Client) error {
		sent := checker.Now()
		_, err := node.Renew(ctx, lease.Number, 0)
		call, err := answered(sent, err)
		w.record.Record(checker.Event{Report: &checker.Report{Call: call, Job: lease.Job.ID, Lease: lease.Number, Renew: true}})
		return err
	})
}
