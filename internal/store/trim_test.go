package store_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/codec"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestACrowdOfFinishedJobsIsTrimmedInBoundedScripts(t *testing.T) {
	t.Parallel()
	jobs := int64(20_000)
	if os.Getenv("NINESHARP_TEST_MILLION") != "" {
		jobs = 1_000_000
	}
	server := testbed.StartRedis(t)
	f := storetest.New(t, server.URL)
	for range jobs / 1000 {
		f.SubmitN(1000)
		for leases := f.LeaseUpTo(1000); len(leases) > 0; leases = f.LeaseUpTo(1000) {
			f.Succeed(leases...)
		}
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
		storetest.Equal(t, "a sweep makes progress", trimmed > 0, true)
		mostJobs, left = max(mostJobs, trimmed), left-trimmed
	}
	t.Logf("a script trimmed at most %d jobs, in at most %d commands", mostJobs, mostCommands)
	storetest.Equal(t, "bounded", mostJobs <= 750 && mostCommands <= 200, true)
}

func TestTenThousandOneOffTenantsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	const tenants, batch = 10_000, 500
	f := storetest.New(t, testbed.Redis(t))
	for first := 0; first < tenants; first += batch {
		var submissions []store.Submission
		for i := range batch {
			submissions = append(submissions, storetest.Submission(storetest.Tenant(fmt.Sprint("one-off", first+i)), func(s *store.Submission) {
				s.Key, s.Expiry = "k", &store.When{After: codec.DefaultTimeout}
			}))
		}
		f.Must(storetest.ErrorOf(f.Submit(f.Ctx, submissions)))
		// Every job fails once. Most then succeed; the rest die, and are cancelled, replayed or both.
		var dead []int64
		for leases := f.LeaseUpTo(batch); len(leases) > 0; leases = f.LeaseUpTo(batch) {
			reports := make([]job.Report, len(leases))
			for i, lease := range leases {
				reports[i] = job.Report{Job: lease.Job.ID, Lease: lease.Number, Outcome: job.OutcomeSucceeded, Result: []byte("1")}
				if lease.Job.Attempts == 1 {
					reports[i] = storetest.ReportOf(lease, job.OutcomeFailed)
					if reports[i].RetryIn, reports[i].Permanent = new(job.Duration(0)), i%25 == 0; reports[i].Permanent {
						reports[i].RetryIn, dead = nil, append(dead, lease.Job.ID)
					}
				}
			}
			f.Must(storetest.ErrorOf(f.Finish(f.Ctx, reports)))
		}
		for i, id := range dead {
			if i%3 != 0 {
				f.Must(f.Cancel(f.Ctx, id, false))
			}
			if i%3 != 1 {
				f.Must(storetest.ErrorOf(f.Replay(f.Ctx, id)))
			}
		}
		f.Succeed(f.LeaseUpTo(batch)...)
	}
	counts := f.Counts()
	storetest.Equal(t, fmt.Sprint("all finished, some cancelled: ", counts), counts.Succeeded+counts.Cancelled == tenants && counts.Cancelled > 0, true)

	f.Advance(store.DefaultRetention)
	f.SweepAll()
	own := storetest.MetadataKey(f.Shards()[0])
	storetest.Empty(t, "keys left", f.DataKeys())
	storetest.Equal(t, "the shard's own key stays small", f.Redis().MemoryUsage(f.Ctx, own).Val() < 1000, true)
}
