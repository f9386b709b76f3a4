package store_test

import (
	"bytes"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestAPayloadIsUntouchedThroughRetriesAndSweeps(t *testing.T) {
	t.Parallel()
	const payload = `{"id":12345678901234567890,"price":1.10,"tags":[],"opts":{},"html":"<a>&"}`
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitOne(func(s *store.Submission) { s.Payload = []byte(payload) })
		first := f.LeaseOne()
		f.Report(storetest.ReportOf(first, job.OutcomeFailed))
		f.Advance(2 * time.Second)
		second := f.LeaseOne()
		f.Advance(storetest.LeaseLength)
		f.SweepAll()
		third := f.OfferAndClaim("w", 1)[0]
		for i, lease := range []job.Lease{first, second, third} {
			storetest.Equal(t, "attempt", lease.Job.Attempts, i+1)
			storetest.Equal(t, "payload", string(lease.Job.Payload), payload)
		}
	})
}

func TestFlushingTheScriptsUnderLoadFailsNoCall(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.Redis(t))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for range 50 {
				_, err := f.Submit(f.Ctx, []store.Submission{storetest.Submission()})
				_, leaseErr := f.Lease(f.Ctx, store.LeaseRequest{Worker: "w", Queues: []string{job.Default}, Count: 1, Length: storetest.LeaseLength})
				if err = errors.Join(err, leaseErr, f.Redis().ScriptFlush(f.Ctx).Err()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
	storetest.Equal(t, "counts", f.Counts(), job.Counts{Running: 400})
}

func TestCrowdsAreHandledInBoundedScripts(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.Redis(t))
	f.SubmitN(50_000, storetest.RunAt(f.Now.Add(time.Minute)))
	f.Advance(time.Minute - time.Millisecond)
	storetest.Equal(t, "before their time", f.Counts(), job.Counts{Waiting: 50_000})
	storetest.Equal(t, "tickets before their time", storetest.CountTickets(f.OfferSlots("w", 50_000)), 0)

	f.Advance(time.Millisecond)
	storetest.Equal(t, "at their time", f.Counts(), job.Counts{Waiting: 50_000, Due: 50_000})
	issued, _, err := f.Shards()[0].Dispatch(f.Ctx)
	f.Must(err)
	storetest.Equal(t, "tickets from one script", storetest.CountTickets(issued), 500)
	issued = append(issued, f.DispatchAll()...)
	storetest.Equal(t, "tickets", storetest.CountTickets(issued), 50_000)
	for claimed := 0; claimed < 10_000; issued = issued[1:] {
		claimed += len(f.SendSync(storetest.NewSync("w", len(issued[0].Jobs), issued[0])).Leases)
	}

	f.Advance(storetest.LeaseLength)
	var leases, tickets int
	for _, round := range f.SweepAll() {
		if round.Leases > 500 || round.Tickets > 500 {
			t.Fatalf("one sweep did too much: %+v", round)
		}
		leases, tickets = leases+round.Leases, tickets+round.Tickets
	}
	storetest.Equal(t, "leases expired and tickets taken back", [2]int{leases, tickets}, [2]int{10_000, 40_000})
	for leases := f.LeaseUpTo(1000); len(leases) > 0; leases = f.LeaseUpTo(1000) {
		f.Succeed(leases...)
	}
	storetest.Equal(t, "in the end", f.Counts(), job.Counts{Succeeded: 50_000})
}

func TestAReportAndTheSweeperAgreeAtTheEndOfALease(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		for _, early := range []time.Duration{time.Millisecond, 0} {
			for _, sweptFirst := range []bool{true, false} {
				f.SubmitOne()
				lease := f.LeaseOne()
				f.Advance(storetest.LeaseLength - early)
				if sweptFirst {
					f.SweepAll()
				}
				err := f.TryReport(storetest.ReportOf(lease, job.OutcomeSucceeded))
				f.Advance(time.Second)
				f.SweepAll()
				again := f.LeaseUpTo(1)
				storetest.Equal(t, "refused", errors.Is(err, job.ErrLeaseLost), early == 0)
				storetest.Equal(t, "runs again", len(again) == 1, early == 0)
				f.Succeed(again...)
			}
		}
	})
}

func TestACallWhoseReplyIsLostTakesEffectOnce(t *testing.T) {
	t.Parallel()
	link := testbed.Proxy(t, testbed.AnyRedis(t))
	f := storetest.New(t, link.URL)
	// Each step runs twice, the first time to load its script, so that the lost reply is a real one.
	for round := range 2 {
		lose := func() {
			if round == 1 {
				link.DropReply(func(request []byte) bool { return bytes.Contains(request, []byte("evalsha")) })
			}
		}
		lose()
		id := f.SubmitOne()
		lose()
		lease := f.LeaseOne()
		lose()
		f.Must(f.Release(f.Ctx, lease.Number))
		tickets := f.OfferSlots("w", 1)
		lose()
		grants := f.Claim("w", 1, tickets...)
		storetest.Equal(t, "leases", len(grants), 1)
		lose()
		f.Report(job.Report{Job: id, Lease: grants[0].Number, Outcome: job.OutcomeFailed, Permanent: true})
		storetest.Equal(t, "attempts and errors", [2]int{f.Job(id).Attempts, len(f.Job(id).Errors)}, [2]int{1, 1})
		lose()
		_, err := f.Replay(f.Ctx, id)
		f.Must(err)
		f.Must(f.Cancel(f.Ctx, id, false))
	}
	storetest.Equal(t, "replies lost", link.Dropped(), 6)
	storetest.Equal(t, "counts", f.Counts(), job.Counts{Cancelled: 2})
}

func TestTwoCopiesOfASyncInOneScriptGetTheSameAnswer(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitN(3)
		report := storetest.ReportOf(f.LeaseOne(), job.OutcomeSucceeded)
		sync := storetest.NewSync("w", 2, f.OfferSlots("w", 2)...)
		sync.Reports = []job.Report{report}
		answers, _, err := f.Shards()[0].SyncInOneScript(f.Ctx, []protocol.Sync{sync, sync}, storetest.SyncBytes)
		f.Must(err)
		for _, answer := range answers {
			storetest.Equal(t, "leases and refusals", [2]int{len(answer.Leases), len(answer.Lost)}, [2]int{2, 0})
		}
		storetest.Equal(t, "counts", f.Counts(), job.Counts{Running: 2, Succeeded: 1})
	})
}

func TestARedeliveredTicketGetsAnotherWorkerNothing(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitN(2)
		tickets := f.OfferSlots("one", 2)
		storetest.Equal(t, "first claim", len(f.Claim("one", 2, tickets...)), 2)
		storetest.Equal(t, "second claim", len(f.Claim("two", 2, tickets...)), 0)
	})
}

func TestAJobThatWaitsForWeeksRunsOnce(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitOne()
		for range 30 {
			f.Advance(24 * time.Hour)
			f.SweepAll()
			storetest.Equal(t, "tickets with no worker", len(f.DispatchAll()), 0)
		}
		grants := f.OfferAndClaim("w", 5)
		storetest.Equal(t, "leases and attempts", [2]int{len(grants), grants[0].Job.Attempts}, [2]int{1, 1})
		f.Succeed(grants[0])
		storetest.Equal(t, "more tickets", len(f.DispatchAll()), 0)
	})
}

func TestLostTicketsSpendNoAttempt(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitOne()
		var lost []store.Issued
		for range 10 {
			lost = append(lost, f.OfferSlots("w", 1)...)
			f.Advance(3 * time.Second)
			f.SweepAll()
		}
		storetest.Equal(t, "tickets lost", storetest.CountTickets(lost), 10)
		tickets := f.OfferSlots("w", 1)
		storetest.Equal(t, "leases for old tickets", len(f.Claim("w", 1, lost...)), 0)
		storetest.Equal(t, "attempt", f.Claim("w", 1, tickets...)[0].Job.Attempts, 1)
	})
}

func TestJobsThatAreBackingOffHoldUpNoOther(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.Redis(t))
	f.SubmitN(5000)
	for leases := f.LeaseUpTo(1000); len(leases) > 0; leases = f.LeaseUpTo(1000) {
		reports := make([]job.Report, len(leases))
		for i, lease := range leases {
			reports[i] = storetest.ReportOf(lease, job.OutcomeFailed)
			reports[i].RetryIn = new(job.Duration(time.Hour))
		}
		_, err := f.Finish(f.Ctx, reports)
		f.Must(err)
	}
	f.SendSync(storetest.NewSync("w", 10))
	id := f.SubmitOne()
	storetest.Equal(t, "counts", f.Counts(), job.Counts{Waiting: 5001, Due: 1})
	tickets := f.DispatchAll()
	storetest.Equal(t, "tickets", [2]int64{int64(storetest.CountTickets(tickets)), tickets[0].Jobs[0]}, [2]int64{1, id})
}

func TestMovingAJobVoidsItsTicket(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		id := f.SubmitOne()
		tickets := f.OfferSlots("w", 1)
		_, err := f.Edit(f.Ctx, id, store.Edit{Run: &store.When{At: f.Now.Add(24 * time.Hour)}})
		f.Must(err)
		today := f.SendSync(storetest.NewSync("w", 1, tickets...))
		storetest.Equal(t, "leases and tickets today", len(today.Leases)+len(today.Issued)+len(f.LeaseUpTo(1)), 0)
		f.Advance(24 * time.Hour)
		storetest.Equal(t, "job tomorrow", f.LeaseOne().Job.ID, id)
	})
}

func TestAFullRedisRefusesNewJobsAndStillDrains(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.Redis(t))
	f.SubmitN(3)
	f.SubmitOne(storetest.Queue("other"))
	f.LeaseOne("other")
	f.Advance(storetest.LeaseLength)
	f.Must(f.Redis().ConfigSet(f.Ctx, "maxmemory", "1").Err())

	if _, err := f.Submit(f.Ctx, []store.Submission{storetest.Submission()}); !errors.Is(err, job.ErrStoreFull) {
		t.Fatalf("submit: got %v, want store_full", err)
	}
	f.SweepAll()
	lease := f.LeaseOne()
	_, err := f.Renew(f.Ctx, lease.Number, time.Minute)
	f.Must(err)
	f.Succeed(lease, f.LeaseOne("other"))
	for _, grant := range f.OfferAndClaim("w", 2) {
		f.Succeed(grant)
	}
	storetest.Equal(t, "counts", f.Counts(), job.Counts{Succeeded: 4})
}

func TestOneScriptCarriesBoundedBytesHoweverManyWorkersClaim(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.Redis(t))
	f.SubmitN(30, func(s *store.Submission) { s.Payload = bytes.Repeat([]byte("1"), job.MaxPayloadBytes) })
	var syncs []protocol.Sync
	for i := range 30 {
		session := strings.Repeat("w", i+1)
		syncs = append(syncs, storetest.NewSync(session, 1, f.OfferSlots(session, 1)...))
	}
	_, issued, err := f.Shards()[0].SyncInOneScript(f.Ctx, syncs, storetest.SyncBytes)
	f.Must(err)
	storetest.Equal(t, "running, and tickets for the rest", [2]int{int(f.Counts().Running), storetest.CountTickets(issued)}, [2]int{8, 22})
}

func TestADeadWorkersJobGoesBeforeTheBacklog(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitN(10)
		id := f.LeaseOne().Job.ID
		f.Advance(storetest.LeaseLength)
		f.SweepAll()
		storetest.Equal(t, "the next job", f.LeaseOne().Job.ID, id)
	})
}
