package store

import (
	"bytes"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestAPayloadIsUntouchedThroughRetriesAndSweeps(t *testing.T) {
	t.Parallel()
	const payload = `{"id":12345678901234567890,"price":1.10,"tags":[],"opts":{},"html":"<a>&"}`
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.submit(1, func(s *Submission) { s.Payload = []byte(payload) })
		first := f.leaseOne()
		f.ok(f.finish(reportOf(first, job.OutcomeFailed)))
		f.advance(2 * time.Second)
		second := f.leaseOne()
		f.advance(testLease)
		f.sweep()
		third := f.sync(syncOf("w", 1, f.sync(syncOf("w", 1)).Issued...)).Grants[0].Lease
		for i, lease := range []job.Lease{first, second, third} {
			same(t, "attempt", lease.Job.Attempts, i+1)
			same(t, "payload", string(lease.Job.Payload), payload)
		}
	})
}

func TestFlushingTheScriptsUnderLoadFailsNoCall(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.Redis(t))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for range 50 {
				_, err := f.Submit(f.ctx, []Submission{submission()})
				_, leaseErr := f.Lease(f.ctx, LeaseRequest{Worker: "w", Queues: []string{job.Default}, Count: 1, Length: testLease})
				if err = errors.Join(err, leaseErr, f.client.ScriptFlush(f.ctx).Err()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
	same(t, "counts", f.counts(), job.Counts{Running: 400})
}

func TestCrowdsAreHandledInBoundedScripts(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.Redis(t))
	f.submit(50_000, at(f.now.Add(time.Minute)))
	f.advance(time.Minute - time.Millisecond)
	same(t, "before their time", f.counts(), job.Counts{Waiting: 50_000})
	same(t, "tickets before their time", countTickets(f.sync(syncOf("w", 50_000)).Issued), 0)

	f.advance(time.Millisecond)
	same(t, "at their time", f.counts(), job.Counts{Waiting: 50_000, Due: 50_000})
	issued, _, err := f.shards[0].Dispatch(f.ctx)
	f.ok(err)
	same(t, "tickets from one script", countTickets(issued), 500)
	issued = append(issued, f.dispatch()...)
	same(t, "tickets", countTickets(issued), 50_000)
	for claimed := 0; claimed < 10_000; issued = issued[1:] {
		claimed += len(f.sync(syncOf("w", len(issued[0].Jobs), issued[0])).Grants)
	}

	f.advance(testLease)
	var leases, tickets int
	for _, round := range f.sweep() {
		if round.Leases > 500 || round.Tickets > 500 {
			t.Fatalf("one sweep did too much: %+v", round)
		}
		leases, tickets = leases+round.Leases, tickets+round.Tickets
	}
	same(t, "leases expired and tickets taken back", [2]int{leases, tickets}, [2]int{10_000, 40_000})
	for leases := f.lease(1000); len(leases) > 0; leases = f.lease(1000) {
		f.succeed(leases...)
	}
	same(t, "in the end", f.counts(), job.Counts{Succeeded: 50_000})
}

func TestAReportAndTheSweeperAgreeAtTheEndOfALease(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		for _, early := range []time.Duration{time.Millisecond, 0} {
			for _, sweptFirst := range []bool{true, false} {
				f.submit(1)
				lease := f.leaseOne()
				f.advance(testLease - early)
				if sweptFirst {
					f.sweep()
				}
				err := f.finish(reportOf(lease, job.OutcomeSucceeded))
				f.advance(time.Second)
				f.sweep()
				again := f.lease(1)
				same(t, "refused", errors.Is(err, job.ErrLeaseLost), early == 0)
				same(t, "runs again", len(again) == 1, early == 0)
				f.succeed(again...)
			}
		}
	})
}

func TestACallWhoseReplyIsLostTakesEffectOnce(t *testing.T) {
	t.Parallel()
	link := testbed.Proxy(t, testbed.AnyRedis(t))
	f := newFixture(t, link.URL)
	// Each step runs twice, the first time to load its script, so that the lost reply is a real one.
	for round := range 2 {
		lose := func() {
			if round == 1 {
				link.DropReply(func(request []byte) bool { return bytes.Contains(request, []byte("evalsha")) })
			}
		}
		lose()
		id := f.submit(1)[0]
		lose()
		lease := f.leaseOne()
		lose()
		f.ok(f.Release(f.ctx, lease.Number))
		tickets := f.sync(syncOf("w", 1)).Issued
		lose()
		grants := f.sync(syncOf("w", 1, tickets...)).Grants
		same(t, "leases", len(grants), 1)
		lose()
		f.ok(f.finish(job.Report{Job: id, Lease: grants[0].Number, Outcome: job.OutcomeFailed, Permanent: true}))
		same(t, "attempts and errors", [2]int{f.get(id).Attempts, len(f.get(id).Errors)}, [2]int{1, 1})
		lose()
		_, err := f.Replay(f.ctx, id)
		f.ok(err)
		f.ok(f.Cancel(f.ctx, id, false))
	}
	same(t, "replies lost", link.Dropped(), 6)
	same(t, "counts", f.counts(), job.Counts{Cancelled: 2})
}

func TestTwoCopiesOfASyncInOneScriptGetTheSameAnswer(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.submit(3)
		report := reportOf(f.leaseOne(), job.OutcomeSucceeded)
		sync := syncOf("w", 2, f.sync(syncOf("w", 2)).Issued...)
		sync.Reports = []job.Report{report}
		answers, err := f.shards[0].sync(f.ctx, []*shardSync{{Sync: sync}, {Sync: sync}})
		f.ok(err)
		for _, answer := range answers {
			same(t, "leases and refusals", [2]int{len(answer.Grants), len(answer.Lost)}, [2]int{2, 0})
		}
		same(t, "counts", f.counts(), job.Counts{Running: 2, Succeeded: 1})
	})
}

func TestARedeliveredTicketGetsAnotherWorkerNothing(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.submit(2)
		tickets := f.sync(syncOf("one", 2)).Issued
		same(t, "first claim", len(f.sync(syncOf("one", 2, tickets...)).Grants), 2)
		same(t, "second claim", len(f.sync(syncOf("two", 2, tickets...)).Grants), 0)
	})
}

func TestAJobThatWaitsForWeeksRunsOnce(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.submit(1)
		for range 30 {
			f.advance(24 * time.Hour)
			f.sweep()
			same(t, "tickets with no worker", len(f.dispatch()), 0)
		}
		grants := f.sync(syncOf("w", 5, f.sync(syncOf("w", 5)).Issued...)).Grants
		same(t, "leases and attempts", [2]int{len(grants), grants[0].Job.Attempts}, [2]int{1, 1})
		f.succeed(grants[0].Lease)
		same(t, "more tickets", len(f.dispatch()), 0)
	})
}

func TestLostTicketsSpendNoAttempt(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.submit(1)
		var lost []Tickets
		for range 10 {
			lost = append(lost, f.sync(syncOf("w", 1)).Issued...)
			f.advance(3 * time.Second)
			f.sweep()
		}
		same(t, "tickets lost", countTickets(lost), 10)
		tickets := f.sync(syncOf("w", 1)).Issued
		same(t, "leases for old tickets", len(f.sync(syncOf("w", 1, lost...)).Grants), 0)
		same(t, "attempt", f.sync(syncOf("w", 1, tickets...)).Grants[0].Job.Attempts, 1)
	})
}

func TestJobsThatAreBackingOffHoldUpNoOther(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.Redis(t))
	f.submit(5000)
	for leases := f.lease(1000); len(leases) > 0; leases = f.lease(1000) {
		reports := make([]job.Report, len(leases))
		for i, lease := range leases {
			reports[i] = reportOf(lease, job.OutcomeFailed)
			reports[i].RetryIn = new(job.Duration(time.Hour))
		}
		_, err := f.Finish(f.ctx, reports)
		f.ok(err)
	}
	f.sync(syncOf("w", 10))
	id := f.submit(1)[0]
	same(t, "counts", f.counts(), job.Counts{Waiting: 5001, Due: 1})
	tickets := f.dispatch()
	same(t, "tickets", [2]int64{int64(countTickets(tickets)), tickets[0].Jobs[0]}, [2]int64{1, id})
}

func TestMovingAJobVoidsItsTicket(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		id := f.submit(1)[0]
		tickets := f.sync(syncOf("w", 1)).Issued
		_, err := f.Edit(f.ctx, id, Edit{Run: &When{At: f.now.Add(24 * time.Hour)}})
		f.ok(err)
		today := f.sync(syncOf("w", 1, tickets...))
		same(t, "leases and tickets today", len(today.Grants)+len(today.Issued)+len(f.lease(1)), 0)
		f.advance(24 * time.Hour)
		same(t, "job tomorrow", f.leaseOne().Job.ID, id)
	})
}

func TestAFullRedisRefusesNewJobsAndStillDrains(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.Redis(t))
	f.submit(3)
	f.submit(1, queue("other"))
	f.leaseOne("other")
	f.advance(testLease)
	f.ok(f.client.ConfigSet(f.ctx, "maxmemory", "1").Err())

	if _, err := f.Submit(f.ctx, []Submission{submission()}); !errors.Is(err, job.ErrStoreFull) {
		t.Fatalf("submit: got %v, want store_full", err)
	}
	f.sweep()
	lease := f.leaseOne()
	_, err := f.Renew(f.ctx, lease.Number, time.Minute)
	f.ok(err)
	f.succeed(lease, f.leaseOne("other"))
	for _, grant := range f.sync(syncOf("w", 2, f.sync(syncOf("w", 2)).Issued...)).Grants {
		f.succeed(grant.Lease)
	}
	same(t, "counts", f.counts(), job.Counts{Succeeded: 4})
}

func TestOpenRefusesWhatItCannotUse(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		s, err := Open(t.Context(), Config{URL: url, Shards: 4})
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		refused := func(config Config, want string) {
			t.Helper()
			if _, err := Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		}
		refused(Config{URL: url, Shards: 2}, "has 4 shards, not 2")
		refused(Config{URL: url, Namespace: "a{b}"}, "namespace")
		refused(Config{URL: "redis://u:hunter2/x@host"}, "expected a Redis URL")
		s.client.HSet(t.Context(), s.shards[0].prefix+"shard", "format", 2)
		refused(Config{URL: url}, "format 2")
	})
}

func TestOneScriptCarriesBoundedBytesHoweverManyWorkersClaim(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.Redis(t))
	f.submit(30, func(s *Submission) { s.Payload = bytes.Repeat([]byte("1"), job.MaxPayloadBytes) })
	var syncs []*shardSync
	for i := range 30 {
		session := strings.Repeat("w", i+1)
		syncs = append(syncs, &shardSync{Sync: syncOf(session, 1, f.sync(syncOf(session, 1)).Issued...)})
	}
	answers, err := f.shards[0].sync(f.ctx, syncs)
	f.ok(err)
	same(t, "running, and tickets for the rest", [2]int{int(f.counts().Running), countTickets(answers[0].Issued)}, [2]int{8, 22})
}

func TestADeadWorkersJobGoesBeforeTheBacklog(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.submit(10)
		id := f.leaseOne().Job.ID
		f.advance(testLease)
		f.sweep()
		same(t, "the next job", f.leaseOne().Job.ID, id)
	})
}
