package store_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestRetry_BackoffDoublesUpToItsMaxAndTheLastTenErrorsAreKept(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		first := f.Now
		id := f.SubmitOne(func(s *store.Submission) { s.MaxAttempts, s.Backoff.Max = 13, job.Duration(time.Minute) })
		for n := 1; n <= 13; n++ {
			report := storetest.ReportOf(f.LeaseOne(), job.OutcomeFailed)
			report.Error = fmt.Sprintf("\"%d\"\n\t%s", n, strings.Repeat("é", 3000))
			f.Report(report)
			if n == 13 {
				break
			}
			wait := f.Job(id).RunAt.Sub(f.Now)
			backoff := min(time.Minute, time.Second<<(n-1))
			storetest.AtLeast(t, fmt.Sprint("the wait after failure ", n), wait, backoff)
			storetest.AtMost(t, fmt.Sprint("the wait after failure ", n), wait, backoff*3/2+time.Millisecond)
			f.Advance(wait)
		}
		j := f.Job(id)
		storetest.Equal(t, "state", j.State, job.Dead)
		storetest.Equal(t, "scheduled for", j.ScheduledFor.Time, first)
		storetest.Equal(t, "errors", len(j.Errors), 10)
		storetest.Equal(t, "attempt of the oldest error", j.Errors[0].Attempt, 4)
		storetest.Equal(t, "error text", j.Errors[9].Error, "\"13\"\n\t"+strings.Repeat("é", 2045))
	})
}

func TestLease_RenewalsStopAtTheTimeout(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		id := f.SubmitOne(func(s *store.Submission) { s.Timeout = 40 * time.Second })
		lease := f.LeaseOne()
		f.Advance(25 * time.Second)
		left, err := f.Renew(f.Ctx, lease.Number, time.Hour)
		f.Must(err)
		storetest.Equal(t, "left", left, 15*time.Second)
		f.Advance(left)
		_, err = f.Renew(f.Ctx, lease.Number, 0)
		storetest.ErrorIs(t, "lost", err, job.ErrLeaseLost)
		f.SweepAll()
		storetest.Contains(t, "error", f.Job(id).Errors[0].Error, "timed out: ")
	})
}

func TestLease_AKeyGetsTheSameLeaseForAsLongAsItIsValid(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		f := storetest.NewSharded(t, url, 4)
		for i := range 8 {
			f.SubmitOne(storetest.Tenant(fmt.Sprint(i)))
		}
		ask := func() int64 {
			leases, err := f.Lease(f.Ctx, store.LeaseRequest{Worker: "w", Queues: []string{job.Default}, Count: 1, Length: time.Hour, Key: "k"})
			f.Must(err)
			storetest.Equal(t, "leases", len(leases), 1)
			return leases[0].Number
		}
		first := ask()
		for range 5 {
			f.Advance(10 * time.Minute)
			f.SweepAll()
			storetest.Equal(t, "lease", ask(), first)
		}
		f.Must(f.Release(f.Ctx, first))
		storetest.NotEqual(t, "the lease after a release", ask(), first)
	})
}

func TestIDs_AreNotGivenOutAgainWhenWritesAreLost(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		before := f.SubmitN(100)
		f.Must(f.Redis().FlushAll(f.Ctx).Err())
		f.Advance(time.Millisecond)
		storetest.Above(t, "the next id", f.SubmitOne(), before[99])
	})
}

func TestClock_CountsStayExactWhenItStepsBack(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		id := f.SubmitN(2)[0]
		f.Advance(-time.Minute)
		storetest.Empty(t, "leases", f.LeaseUpTo(1))
		f.Must(f.Cancel(f.Ctx, id, false))
		f.Advance(time.Minute)
		storetest.Equal(t, "counts", f.Counts(), job.Counts{Waiting: 1, Due: 1, Cancelled: 1})
		f.LeaseOne()
	})
}

func TestSubmit_TheThousandAndFirstQueueIsRefused(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.AnyRedis(t))
	submissions := make([]store.Submission, 1002)
	for i := range submissions {
		submissions[i] = storetest.Submission(storetest.Queue(fmt.Sprint("q", i%1001)))
	}
	answers, err := f.Submit(f.Ctx, submissions)
	f.Must(err)
	for i, answer := range answers {
		if i == 1000 {
			storetest.ErrorIs(t, "the job of one queue too many", answer.Err, job.ErrInvalid)
		} else {
			storetest.ErrorIs(t, fmt.Sprint("job ", i), answer.Err, nil)
		}
	}
}
