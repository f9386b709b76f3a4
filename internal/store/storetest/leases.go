package storetest

import (
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// LeaseLength is that of every lease that a fixture takes.
const LeaseLength = 30 * time.Second

// LeaseUpTo starts jobs as an HTTP worker does, from the default queue unless others are given.
func (f *Fixture) LeaseUpTo(count int, queues ...string) []job.Lease {
	f.T.Helper()
	if len(queues) == 0 {
		queues = []string{job.Default}
	}
	leases, err := f.Lease(f.Ctx, store.LeaseRequest{Worker: "http", Queues: queues, Count: count, Length: LeaseLength})
	f.Must(err)
	return leases
}

// LeaseOne starts a job, which there must be.
func (f *Fixture) LeaseOne(queues ...string) job.Lease {
	f.T.Helper()
	leases := f.LeaseUpTo(1, queues...)
	Equal(f.T, "leases", len(leases), 1)
	return leases[0]
}

// LeaseAll starts every job that may start.
func (f *Fixture) LeaseAll(queues ...string) []job.Lease {
	f.T.Helper()
	var all []job.Lease
	for {
		leases := f.LeaseUpTo(job.MaxBatch, queues...)
		if len(leases) == 0 {
			return all
		}
		all = append(all, leases...)
	}
}

// SucceedAll starts jobs and reports their success, until no more may start.
func (f *Fixture) SucceedAll(queues ...string) {
	f.T.Helper()
	for {
		leases := f.LeaseUpTo(job.MaxBatch, queues...)
		if len(leases) == 0 {
			return
		}
		f.Succeed(leases...)
	}
}

// ReportOf returns the report of an attempt. If it is a failure, the error is "boom".
func ReportOf(lease job.Lease, outcome job.Outcome) job.Report {
	return job.Report{Job: lease.Job.ID, Lease: lease.Number, Outcome: outcome, Error: "boom"}
}

// PermanentFailure returns the report that makes a job dead.
func PermanentFailure(lease job.Lease, text string) job.Report {
	return job.Report{Job: lease.Job.ID, Lease: lease.Number, Outcome: job.OutcomeFailed, Error: text, Permanent: true}
}

// TryReport sends a report, and returns its refusal if it is refused.
func (f *Fixture) TryReport(report job.Report) error {
	f.T.Helper()
	answers, err := f.Finish(f.Ctx, []job.Report{report})
	f.Must(err)
	return answers[0]
}

// Report sends reports, which must all be accepted.
func (f *Fixture) Report(reports ...job.Report) {
	f.T.Helper()
	answers, err := f.Finish(f.Ctx, reports)
	f.Must(err)
	for _, refusal := range answers {
		f.Must(refusal)
	}
}

// Succeed reports the success of some attempts.
func (f *Fixture) Succeed(leases ...job.Lease) {
	f.T.Helper()
	reports := make([]job.Report, len(leases))
	for i, lease := range leases {
		reports[i] = ReportOf(lease, job.OutcomeSucceeded)
	}
	f.Report(reports...)
}

// AwaitWakeup submits jobs to a queue until the announcement of one comes out of woken. It takes
// several tries if the subscription is still being made.
func (f *Fixture) AwaitWakeup(t testing.TB, woken <-chan struct{}, tenant, queue string) {
	t.Helper()
	select {
	case <-woken: // for an earlier job
	default:
	}
	testbed.Eventually(t, "a wake-up", func() bool {
		if len(woken) > 0 {
			return true
		}
		// Only the job that gives an empty queue something to start is announced.
		request := store.LeaseRequest{Worker: "w", Queues: []string{queue}, Count: 100, Length: time.Hour}
		_, _ = f.Lease(f.Ctx, request) // if Redis is away, the next try empties the queue
		f.SubmitWhenAvailable(t, Tenant(tenant), Queue(queue))
		return false
	})
}
