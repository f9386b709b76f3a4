package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

func serial(name string) func(*Submission) { return func(s *Submission) { s.Serial = name } }

func idsOf(leases []job.Lease) string {
	var ids []int64
	for _, lease := range leases {
		ids = append(ids, lease.Job.ID)
	}
	return fmt.Sprint(ids)
}

func TestSerialJobsStartInTheOrderSubmittedWhateverTheirQueueOrPriority(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		answers, err := f.Submit(f.ctx, []Submission{
			submission(serial("a"), priority(job.Low), at(f.now.Add(time.Minute))),
			submission(serial("a"), priority(job.High), queue("other")),
			submission(serial("a"), priority(job.Low), at(f.now.Add(time.Minute))),
		})
		f.ok(err)
		same(t, "leases before the first is due", len(f.lease(9, job.Default, "other")), 0)
		same(t, "the third waits for", f.get(answers[2].ID).WaitsFor, answers[1].ID)
		f.advance(time.Minute)
		for _, answer := range answers {
			same(t, "it waits for", f.get(answer.ID).WaitsFor, 0)
			leases := f.lease(9, job.Default, "other")
			same(t, "started", idsOf(leases), fmt.Sprint([]int64{answer.ID}))
			f.succeed(leases...)
		}
		f.audit()
	})
}

func TestARetryKeepsItsPlaceInLineAndAReplayGoesToTheBack(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		ids := f.submit(3, serial("a"))
		f.ok(f.finish(reportOf(f.leaseOne(), job.OutcomeFailed)))
		same(t, "leases during the backoff", len(f.lease(9)), 0)
		f.advance(time.Minute)
		fatal := reportOf(f.leaseOne(), job.OutcomeFailed)
		fatal.Permanent = true
		same(t, "retried", fatal.Job, ids[0])
		f.ok(f.finish(fatal))
		_, err := f.Replay(f.ctx, ids[0])
		f.ok(err)
		for _, id := range []int64{ids[1], ids[2], ids[0]} {
			leases := f.lease(9)
			same(t, "started", idsOf(leases), fmt.Sprint([]int64{id}))
			f.succeed(leases...)
		}
	})
}

func TestLinesOfOtherNamesAndTenantsRunSideBySide(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.submit(2, serial("a"))
		f.submit(2, serial("b"))
		f.submit(2, serial("a"), tenant("acme"))
		f.submit(2, serial("@"), tenant("@"))
		same(t, "leases", len(f.lease(9)), 4)
	})
}

func TestASchedulesJobWaitsForOneMadeBeforeItWasToldTo(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		ofSchedule := func(inLine bool) func(*Submission) {
			return func(s *Submission) { s.Schedule, s.InLine = "payout", inLine }
		}
		for _, id := range append(f.submit(1, ofSchedule(false)), f.submit(2, ofSchedule(true))...) {
			leases := f.lease(9)
			same(t, "started", idsOf(leases), fmt.Sprint([]int64{id}))
			f.succeed(leases...)
		}
	})
}

func TestASchedulesLineDrainsAfterItsJobsAreAllowedToOverlap(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.putSchedules("s", 1, f.now)
		for range 3 {
			f.fire(f.take(1), func(firing *Firing) { firing.Jobs[0].InLine = true })
			f.advance(time.Minute)
		}
		// From here on each job outlasts the next occasion, so the schedule always has one that is in no line.
		for range 6 {
			running := f.lease(9)
			f.fire(f.take(1), nil)
			f.succeed(running...)
			f.advance(time.Minute)
		}
		same(t, "counts", f.counts(), job.Counts{Waiting: 1, Due: 1, Succeeded: 8})
		f.audit()
	})
}
