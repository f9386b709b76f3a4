package store_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/codec"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestRetention_FinishedJobsAreTrimmedAndLeaveNothingBehind(t *testing.T) {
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
		f.SubmitAll(submissions)
		f.SubmitOne(storetest.Tenant("limited"))
		leases := f.LeaseAll()
		dead, replayed := leases[0], leases[1]
		f.Report(storetest.PermanentFailure(dead, "boom"))
		f.Must(f.Cancel(f.Ctx, replayed.Job.ID, true))
		f.Report(job.Report{Job: leases[2].Job.ID, Lease: leases[2].Number, Outcome: job.OutcomeSucceeded, Result: []byte("1")})
		f.Succeed(leases[3:]...)

		f.Advance(store.DefaultRetention - time.Millisecond)
		f.SweepAll()
		storetest.Equal(t, "within the retention", f.Counts(), job.Counts{Succeeded: 302, Dead: 1, Cancelled: 1})
		_, err := f.Replay(f.Ctx, replayed.Job.ID)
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

func TestRetention_ACrowdOfFinishedJobsIsTrimmedInBoundedScripts(t *testing.T) {
	t.Parallel()
	jobs := int64(20_000)
	if os.Getenv("NINESHARP_TEST_MILLION") != "" {
		jobs = 1_000_000
	}
	server := testbed.StartRedis(t)
	f := storetest.New(t, server.URL)
	for range jobs / 1000 {
		f.SubmitN(1000)
		f.SucceedAll()
	}
	f.Advance(store.DefaultRetention)

	commands := func() int64 { return codec.ParseInt(server.Info("total_commands_processed"), 0) }
	var mostJobs, mostCommands int64
	for left := jobs; left > 0; {
		before := commands()
		_, err := f.Shards()[0].Sweep(f.Ctx)
		f.Must(err)
		mostCommands = max(mostCommands, commands()-before)
		trimmed := left - f.Counts().Succeeded
		storetest.Above(t, "jobs that a sweep trimmed", trimmed, 0)
		mostJobs = max(mostJobs, trimmed)
		left -= trimmed
	}
	t.Logf("a script trimmed at most %d jobs, in at most %d commands", mostJobs, mostCommands)
	storetest.AtMost(t, "jobs that one script trimmed", mostJobs, 750)
	storetest.AtMost(t, "commands of one script", mostCommands, 200)
}

func TestRetention_TenThousandOneOffTenantsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	const tenants, batch = 10_000, 500
	f := storetest.New(t, testbed.Redis(t))
	for first := 0; first < tenants; first += batch {
		var submissions []store.Submission
		for i := range batch {
			submissions = append(submissions, storetest.Submission(storetest.Tenant(fmt.Sprint("one-off", first+i)), storetest.Key("k"), storetest.ExpiresAfter(time.Hour)))
		}
		f.SubmitAll(submissions)

		// Every job fails once. Most then succeed; the rest die, and are cancelled, replayed or both.
		var dead []int64
		var failures, successes []job.Report
		for i, lease := range f.LeaseAll() {
			if i%25 == 0 {
				dead = append(dead, lease.Job.ID)
				failures = append(failures, storetest.PermanentFailure(lease, "boom"))
				continue
			}
			retryAtOnce := storetest.ReportOf(lease, job.OutcomeFailed)
			retryAtOnce.RetryIn = new(job.Duration(0))
			failures = append(failures, retryAtOnce)
		}
		f.Report(failures...)
		for _, lease := range f.LeaseAll() {
			successes = append(successes, job.Report{Job: lease.Job.ID, Lease: lease.Number, Outcome: job.OutcomeSucceeded, Result: []byte("1")})
		}
		f.Report(successes...)
		for i, id := range dead {
			if i%3 != 0 {
				f.Must(f.Cancel(f.Ctx, id, false))
			}
			if i%3 != 1 {
				f.Must(storetest.ErrorOf(f.Replay(f.Ctx, id)))
			}
		}
		f.SucceedAll()
	}
	counts := f.Counts()
	storetest.Equal(t, "succeeded and cancelled jobs", counts.Succeeded+counts.Cancelled, tenants)
	storetest.Above(t, "cancelled jobs", counts.Cancelled, 0)

	f.Advance(store.DefaultRetention)
	f.SweepAll()

	storetest.Empty(t, "keys left", f.DataKeys())
	storetest.Below(t, "bytes of the shard's metadata", f.Redis().MemoryUsage(f.Ctx, storetest.MetadataKey(f.Shards()[0])).Val(), 1000)
}
