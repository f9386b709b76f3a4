package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
)

func TestFinishedJobsAreTrimmedAndLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SetTenant("limited", job.TenantChange{Rate: job.Set(1.0)})
		f.AddSchedules("s", 3, f.Now)
		due := f.TakeDue(3)
		f.Fire(due)
		for _, s := range due {
			f.Must(f.DeleteSchedule(f.Ctx, s.ScheduleName))
		}
		var submissions []store.Submission
		for i := range 300 {
			submissions = append(submissions, storetest.Submission(storetest.Tenant(fmt.Sprint("one-off", i)), storetest.Key("k")))
		}
		_, err := f.Submit(f.Ctx, submissions)
		f.Must(err)
		f.SubmitOne(storetest.Tenant("limited"))
		leases := append(f.LeaseUpTo(200), f.LeaseUpTo(200)...)
		dead, replayed := leases[0], leases[1]
		f.Report(job.Report{Job: dead.Job.ID, Lease: dead.Number, Outcome: job.OutcomeFailed, Error: "boom", Permanent: true})
		f.Must(f.Cancel(f.Ctx, replayed.Job.ID, true))
		f.Report(job.Report{Job: leases[2].Job.ID, Lease: leases[2].Number, Outcome: job.OutcomeSucceeded, Result: []byte("1")})
		f.Succeed(leases[3:]...)

		f.Advance(store.DefaultRetention - time.Millisecond)
		f.SweepAll()
		storetest.Equal(t, "within the retention", f.Counts(), job.Counts{Succeeded: 302, Dead: 1, Cancelled: 1})
		_, err = f.Replay(f.Ctx, replayed.Job.ID)
		f.Must(err)
		f.Succeed(f.LeaseOne())
		f.Advance(time.Millisecond)
		f.SweepAll()
		storetest.Equal(t, "past it", f.Counts(), job.Counts{Succeeded: 1, Dead: 1})
		_, err = f.Get(f.Ctx, leases[2].Job.ID)
		storetest.ErrorIs(t, "gone", err, job.ErrNotFound)
		f.Audit()

		f.Must(f.Cancel(f.Ctx, dead.Job.ID, false))
		f.SetTenant("limited", job.TenantChange{Rate: job.Clear[float64]()})
		f.Advance(store.DefaultRetention)
		f.SweepAll()
		storetest.Empty(t, "keys left", f.DataKeys())
	})
}
