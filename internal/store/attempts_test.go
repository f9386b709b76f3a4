package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestBackoffDoublesUpToItsMostAndTheLastTenErrorsAreKept(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		first := f.now
		id := f.submit(1, func(s *Submission) { s.MaxAttempts, s.Backoff.Max = 13, job.Duration(time.Minute) })[0]
		for n := 1; n <= 13; n++ {
			report := reportOf(f.leaseOne(), job.OutcomeFailed)
			report.Error = fmt.Sprintf("\"%d\"\n\t%s", n, strings.Repeat("é", 3000))
			f.ok(f.finish(report))
			if least, wait := min(time.Minute, time.Second<<(n-1)), f.get(id).RunAt.Sub(f.now); n < 13 {
				if wait < least || wait > least*3/2+time.Millisecond {
					t.Fatalf("after failure %d it waits %v, want %v to half as much again", n, wait, least)
				}
				f.advance(wait)
			}
		}
		j := f.get(id)
		same(t, "state", j.State, job.Dead)
		same(t, "scheduled for", j.ScheduledFor.Time, first)
		same(t, "errors", [2]int{len(j.Errors), j.Errors[0].Attempt}, [2]int{10, 4})
		same(t, "error text", j.Errors[9].Error, "\"13\"\n\t"+strings.Repeat("é", 2045))
	})
}

func TestRenewalsStopAtTheTimeout(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		id := f.submit(1, func(s *Submission) { s.Timeout = 40 * time.Second })[0]
		lease := f.leaseOne()
		f.advance(25 * time.Second)
		left, err := f.Renew(f.ctx, lease.Number, time.Hour)
		f.ok(err)
		same(t, "left", left, 15*time.Second)
		f.advance(left)
		_, err = f.Renew(f.ctx, lease.Number, 0)
		same(t, "lost", errors.Is(err, job.ErrLeaseLost), true)
		f.sweep()
		same(t, "timed out", strings.HasPrefix(f.get(id).Errors[0].Error, "timed out"), true)
	})
}

func TestAKeyGetsTheSameLeaseForAsLongAsItIsValid(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		f := openFixture(t, url, 4)
		defer f.Close()
		for i := range 8 {
			f.submit(1, tenant(fmt.Sprint(i)))
		}
		ask := func() int64 {
			leases, err := f.Lease(f.ctx, LeaseRequest{Worker: "w", Queues: []string{job.Default}, Count: 1, Length: time.Hour, Key: "k"})
			f.ok(err)
			same(t, "leases", len(leases), 1)
			return leases[0].Number
		}
		first := ask()
		for range 5 {
			f.advance(10 * time.Minute)
			f.sweep()
			same(t, "lease", ask(), first)
		}
		f.ok(f.Release(f.ctx, first))
		same(t, "a new lease", ask() != first, true)
	})
}

func TestNumbersAreNotGivenOutAgainWhenWritesAreLost(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		before := f.submit(100)
		f.ok(f.client.FlushAll(f.ctx).Err())
		f.advance(time.Millisecond)
		same(t, "higher", f.submit(1)[0] > before[99], true)
	})
}

func TestCountsStayExactWhenTheClockStepsBack(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		id := f.submit(2)[0]
		f.advance(-time.Minute)
		same(t, "leases", len(f.lease(1)), 0)
		f.ok(f.Cancel(f.ctx, id, false))
		f.advance(time.Minute)
		same(t, "counts", f.counts(), job.Counts{Waiting: 1, Due: 1, Cancelled: 1})
		f.leaseOne()
	})
}

func TestTheThousandAndFirstQueueIsRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AnyRedis(t))
	submissions := make([]Submission, 1002)
	for i := range submissions {
		submissions[i] = submission(queue(fmt.Sprint("q", i%1001)))
	}
	answers, err := f.Submit(f.ctx, submissions)
	f.ok(err)
	for i, answer := range answers {
		same(t, "refused", errors.Is(answer.Err, job.ErrInvalid), i == 1000)
	}
}
