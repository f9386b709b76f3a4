package store_test

import (
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
)

// runAlone checks that a job is the only one that may start, and completes it.
func runAlone(f *storetest.Fixture, id int64, queues ...string) {
	f.T.Helper()
	leases := f.LeaseUpTo(9, queues...)
	var started []int64
	for _, lease := range leases {
		started = append(started, lease.Job.ID)
	}
	storetest.DeepEqual(f.T, "jobs that started", started, []int64{id})
	f.Succeed(leases...)
}

func TestSerial_JobsStartInTheOrderSubmittedWhateverTheirQueueOrPriority(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		answers, err := f.Submit(f.Ctx, []store.Submission{
			storetest.Submission(storetest.Serial("a"), storetest.Priority(job.Low), storetest.RunAt(f.Now.Add(time.Minute))),
			storetest.Submission(storetest.Serial("a"), storetest.Priority(job.High), storetest.Queue("other")),
			storetest.Submission(storetest.Serial("a"), storetest.Priority(job.Low), storetest.RunAt(f.Now.Add(time.Minute))),
		})
		f.Must(err)
		storetest.Empty(t, "leases before the first is due", f.LeaseUpTo(9, job.Default, "other"))
		storetest.Equal(t, "the third waits for", f.Job(answers[2].ID).WaitsFor, answers[1].ID)
		f.Advance(time.Minute)
		for _, answer := range answers {
			storetest.Equal(t, "it waits for", f.Job(answer.ID).WaitsFor, 0)
			runAlone(f, answer.ID, job.Default, "other")
		}
		f.Audit()
	})
}

func TestSerial_ARetryKeepsItsPlaceAndAReplayGoesToTheBack(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		ids := f.SubmitN(3, storetest.Serial("a"))
		f.Report(storetest.ReportOf(f.LeaseOne(), job.OutcomeFailed))
		storetest.Empty(t, "leases during the backoff", f.LeaseUpTo(9))
		f.Advance(time.Minute)
		fatal := storetest.ReportOf(f.LeaseOne(), job.OutcomeFailed)
		fatal.Permanent = true
		storetest.Equal(t, "retried", fatal.Job, ids[0])
		f.Report(fatal)
		_, err := f.Replay(f.Ctx, ids[0])
		f.Must(err)
		for _, id := range []int64{ids[1], ids[2], ids[0]} {
			runAlone(f, id)
		}
	})
}

func TestSerial_OtherNamesAndTenantsRunSideBySide(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitN(2, storetest.Serial("a"))
		f.SubmitN(2, storetest.Serial("b"))
		f.SubmitN(2, storetest.Serial("a"), storetest.Tenant("acme"))
		f.SubmitN(2, storetest.Serial("@"), storetest.Tenant("@"))
		storetest.Equal(t, "leases", len(f.LeaseUpTo(9)), 4)
	})
}

func TestSerial_ASchedulesJobWaitsForOneMadeBeforeItWasToldTo(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(_ *testing.T, f *storetest.Fixture) {
		ofSchedule := func(waits bool) func(*store.Submission) {
			return func(s *store.Submission) { s.Schedule, s.AfterSchedule = "payout", waits }
		}
		for _, id := range append(f.SubmitN(1, ofSchedule(false)), f.SubmitN(2, ofSchedule(true))...) {
			runAlone(f, id)
		}
	})
}

func TestSerial_ASchedulesQueueDrainsAfterItsJobsAreAllowedToOverlap(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.AddSchedules("s", 1, f.Now)
		for range 3 {
			f.Fire(f.TakeDue(1), func(firing *store.Firing) { firing.Jobs[0].AfterSchedule = true })
			f.Advance(time.Minute)
		}
		// From here on each job outlasts the next occasion, so the schedule always has one that is in no serial queue.
		for range 6 {
			running := f.LeaseUpTo(9)
			f.Fire(f.TakeDue(1))
			f.Succeed(running...)
			f.Advance(time.Minute)
		}
		storetest.Equal(t, "counts", f.Counts(), job.Counts{Waiting: 1, Due: 1, Succeeded: 8})
		f.Audit()
	})
}
