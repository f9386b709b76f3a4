package store_test

import (
	"bytes"
	"errors"
	"slices"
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

func TestFaults_APayloadIsUntouchedThroughRetriesAndSweeps(t *testing.T) {
	t.Parallel()
	const payload = `{"id":12345678901234567890,"price":1.10,"tags":[],"opts":{},"html":"<a>&"}`
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitOne(storetest.Payload(payload))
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

func TestFaults_FlushingTheScriptsUnderLoadFailsNoCall(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.Redis(t))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for range 50 {
				_, submitErr := f.TrySubmit()
				_, leaseErr := f.Lease(f.Ctx, store.LeaseRequest{Worker: "w", Queues: []string{job.Default}, Count: 1, Length: storetest.LeaseLength})
				flushErr := f.Redis().ScriptFlush(f.Ctx).Err()
				if err := errors.Join(submitErr, leaseErr, flushErr); err != nil {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
	storetest.Equal(t, "counts", f.Counts(), job.Counts{Running: 400})
}

func TestFaults_CrowdsAreHandledInBoundedScripts(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.Redis(t))
	f.SubmitN(50_000, storetest.RunAt(f.Now.Add(time.Minute)))
	f.Advance(time.Minute - time.Millisecond)
	storetest.Equal(t, "before their time", f.Counts(), job.Counts{Waiting: 50_000})
	storetest.Equal(t, "tickets before their time", storetest.CountTickets(f.OfferSlots("w", 50_000)), 0)

	f.Advance(time.Millisecond)
	storetest.Equal(t, "at their time", f.Counts(), job.Counts{Waiting: 50_000, Due: 50_000})
	issued, _, err := f.Shards()[0].Dispatch(f.Ctx, 0)
	f.Must(err)
	storetest.Equal(t, "tickets from one script", storetest.CountTickets(issued), 500)
	issued = append(issued, f.DispatchAll()...)
	storetest.Equal(t, "tickets", storetest.CountTickets(issued), 50_000)
	for claimed := 0; claimed < 10_000; {
		claimed += len(f.Claim("w", len(issued[0].Jobs), issued[0]))
		issued = issued[1:]
	}

	f.Advance(storetest.LeaseLength)
	var leases, tickets int
	for _, swept := range f.SweepAll() {
		storetest.AtMost(t, "leases that one script expired", swept.Leases, 500)
		storetest.AtMost(t, "tickets that one script took back", swept.Tickets, 500)
		leases += swept.Leases
		tickets += swept.Tickets
	}
	storetest.Equal(t, "leases expired", leases, 10_000)
	storetest.Equal(t, "tickets taken back", tickets, 40_000)
	f.SucceedAll()
	storetest.Equal(t, "in the end", f.Counts(), job.Counts{Succeeded: 50_000})
}

func TestFaults_AReportAndTheSweeperAgreeAtTheEndOfALease(t *testing.T) {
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
				if early > 0 {
					storetest.ErrorIs(t, "a report just in time", err, nil)
					storetest.Empty(t, "leases after a report in time", again)
				} else {
					storetest.ErrorIs(t, "a report at the deadline", err, job.ErrLeaseLost)
					storetest.Equal(t, "leases after a late report", len(again), 1)
				}
				f.Succeed(again...)
			}
		}
	})
}

func TestFaults_ACallWhoseReplyIsLostTakesEffectOnce(t *testing.T) {
	t.Parallel()
	proxy := testbed.Proxy(t, testbed.AnyRedis(t))
	f := storetest.New(t, proxy.URL)
	// Each step runs twice, the first time to load its script, so that the lost reply is a real one.
	for round := range 2 {
		lose := func() {
			if round == 1 {
				proxy.DropReply(func(request []byte) bool { return bytes.Contains(request, []byte("evalsha")) })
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
		claimed := f.Claim("w", 1, tickets...)
		storetest.Equal(t, "leases", len(claimed), 1)
		lose()
		f.Report(storetest.PermanentFailure(claimed[0], ""))
		storetest.Equal(t, "attempts", f.Job(id).Attempts, 1)
		storetest.Equal(t, "errors", len(f.Job(id).Errors), 1)
		lose()
		_, err := f.Replay(f.Ctx, id)
		f.Must(err)
		f.Must(f.Cancel(f.Ctx, id, false))
	}
	storetest.Equal(t, "replies lost", proxy.Dropped(), 6)
	storetest.Equal(t, "counts", f.Counts(), job.Counts{Cancelled: 2})
}

func TestSync_TwoCopiesInOneScriptGetTheSameAnswer(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitN(3)
		report := storetest.ReportOf(f.LeaseOne(), job.OutcomeSucceeded)
		sync := storetest.NewSync("w", 2, f.OfferSlots("w", 2)...)
		sync.Reports = []job.Report{report}
		answers, _, err := f.Shards()[0].SyncInOneScript(f.Ctx, []protocol.Sync{sync, sync}, storetest.SyncBytes)
		f.Must(err)
		for _, answer := range answers {
			storetest.Equal(t, "leases", len(answer.Leases), 2)
			storetest.Empty(t, "lost leases", answer.Lost)
		}
		storetest.Equal(t, "counts", f.Counts(), job.Counts{Running: 2, Succeeded: 1})
	})
}

func TestTickets_ARedeliveredOneGetsAnotherWorkerNothing(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitN(2)
		tickets := f.OfferSlots("one", 2)
		storetest.Equal(t, "first claim", len(f.Claim("one", 2, tickets...)), 2)
		storetest.Empty(t, "second claim", f.Claim("two", 2, tickets...))
	})
}

func TestFaults_AJobThatWaitsForWeeksRunsOnce(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitOne()
		for range 30 {
			f.Advance(24 * time.Hour)
			f.SweepAll()
			storetest.Empty(t, "tickets with no worker", f.DispatchAll())
		}
		claimed := f.OfferAndClaim("w", 5)
		storetest.Equal(t, "leases", len(claimed), 1)
		storetest.Equal(t, "attempts", claimed[0].Job.Attempts, 1)
		f.Succeed(claimed[0])
		storetest.Empty(t, "more tickets", f.DispatchAll())
	})
}

func TestTickets_LostOnesSpendNoAttempt(t *testing.T) {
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
		storetest.Empty(t, "leases for old tickets", f.Claim("w", 1, lost...))
		storetest.Equal(t, "attempt", f.Claim("w", 1, tickets...)[0].Job.Attempts, 1)
	})
}

func TestRetry_JobsThatAreBackingOffHoldUpNoOther(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.Redis(t))
	f.SubmitN(5000)
	var reports []job.Report
	for _, lease := range f.LeaseAll() {
		report := storetest.ReportOf(lease, job.OutcomeFailed)
		report.RetryIn = new(job.Duration(time.Hour))
		reports = append(reports, report)
	}
	for batch := range slices.Chunk(reports, 1000) {
		f.Report(batch...)
	}
	f.OfferSlots("w", 10)
	id := f.SubmitOne()
	storetest.Equal(t, "counts", f.Counts(), job.Counts{Waiting: 5001, Due: 1})
	tickets := f.DispatchAll()
	storetest.Equal(t, "tickets", storetest.CountTickets(tickets), 1)
	storetest.Equal(t, "the ticket's job", tickets[0].Jobs[0], id)
}

func TestTickets_MovingAJobInvalidatesItsTicket(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		id := f.SubmitOne()
		tickets := f.OfferSlots("w", 1)
		_, err := f.Edit(f.Ctx, id, store.Edit{Run: &store.When{At: f.Now.Add(24 * time.Hour)}})
		f.Must(err)
		today := f.SendSync(storetest.NewSync("w", 1, tickets...))
		storetest.Empty(t, "leases for the old ticket", today.Leases)
		storetest.Empty(t, "new tickets today", today.Issued)
		storetest.Empty(t, "leases over HTTP today", f.LeaseUpTo(1))
		f.Advance(24 * time.Hour)
		storetest.Equal(t, "job tomorrow", f.LeaseOne().Job.ID, id)
	})
}

func TestMemory_AFullRedisRefusesNewJobsAndStillDrains(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.Redis(t))
	f.SubmitN(3)
	f.SubmitOne(storetest.Queue("other"))
	f.LeaseOne("other")
	f.Advance(storetest.LeaseLength)
	f.Must(f.Redis().ConfigSet(f.Ctx, "maxmemory", "1").Err())

	storetest.ErrorIs(t, "a submit", storetest.ErrorOf(f.TrySubmit()), job.ErrStoreFull)
	f.SweepAll()
	lease := f.LeaseOne()
	_, err := f.Renew(f.Ctx, lease.Number, time.Minute)
	f.Must(err)
	f.Succeed(lease, f.LeaseOne("other"))
	f.Succeed(f.OfferAndClaim("w", 2)...)
	storetest.Equal(t, "counts", f.Counts(), job.Counts{Succeeded: 4})
}

func TestSync_OneScriptCarriesBoundedBytesHoweverManyWorkersClaim(t *testing.T) {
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
	storetest.Equal(t, "running", f.Counts().Running, 8)
	storetest.Equal(t, "tickets for the rest", storetest.CountTickets(issued), 22)
}

func TestFaults_ADeadWorkersJobGoesBeforeTheBacklog(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitN(10)
		id := f.LeaseOne().Job.ID
		f.Advance(storetest.LeaseLength)
		f.SweepAll()
		storetest.Equal(t, "the next job", f.LeaseOne().Job.ID, id)
	})
}

func TestFaults_JobsWhoseLeasesKeepExpiringTogetherDriftApart(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		ids := f.SubmitN(20)
		for range 2 {
			storetest.Equal(t, "leases", len(f.LeaseAll()), len(ids))
			f.Advance(storetest.LeaseLength)
			f.SweepAll()
		}
		runTimes := map[time.Time]bool{}
		for _, id := range ids {
			runTimes[f.Job(id).RunAt.Time] = true
		}
		storetest.Above(t, "different run times", len(runTimes), len(ids)/2)
	})
}

func TestFaults_AnEditWhoseReplyIsLostSucceedsThoughTheJobHasStartedSince(t *testing.T) {
	t.Parallel()
	url := testbed.AnyRedis(t)
	proxy := testbed.Proxy(t, url)
	f, direct := storetest.New(t, proxy.URL), storetest.New(t, url)
	id := f.SubmitOne(storetest.RunAt(f.Now.Add(time.Hour)))
	f.Must(storetest.ErrorOf(f.Edit(f.Ctx, id, store.Edit{Priority: job.High}))) // loads the script

	proxy.DropReply(func(request []byte) bool { return bytes.Contains(request, []byte("evalsha")) })
	proxy.SetDelay(100*time.Millisecond, 0) // leaves time to start the job before the repeat
	edited := make(chan error)
	go func() { edited <- storetest.ErrorOf(f.Edit(f.Ctx, id, store.Edit{Run: &store.When{}})) }()
	testbed.Eventually(t, "the job to start", func() bool { return len(direct.LeaseUpTo(1)) == 1 })
	storetest.ErrorIs(t, "the edit", <-edited, nil)
}
