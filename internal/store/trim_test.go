package store

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestACrowdOfFinishedJobsIsTrimmedInBoundedScripts(t *testing.T) {
	t.Parallel()
	jobs := int64(20_000)
	if os.Getenv("NINESHARP_TEST_MILLION") != "" {
		jobs = 1_000_000
	}
	server := testbed.StartRedis(t)
	f := newFixture(t, server.URL)
	for range jobs / 1000 {
		f.submit(1000)
		for leases := f.lease(1000); len(leases) > 0; leases = f.lease(1000) {
			f.succeed(leases...)
		}
	}
	f.advance(DefaultRetention)

	commands := func() int64 { return parseInt(server.Info("total_commands_processed"), 0) }
	var mostJobs, mostCommands int64
	for left := jobs; left > 0; {
		before := commands()
		_, err := f.shards[0].Sweep(f.ctx)
		f.ok(err)
		mostCommands = max(mostCommands, commands()-before)
		trimmed := left - f.counts().Succeeded
		same(t, "a sweep makes progress", trimmed > 0, true)
		mostJobs, left = max(mostJobs, trimmed), left-trimmed
	}
	t.Logf("a script trimmed at most %d jobs, in at most %d commands", mostJobs, mostCommands)
	same(t, "bounded", mostJobs <= 750 && mostCommands <= 200, true)
}

func TestTenThousandOneOffTenantsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	const tenants, batch = 10_000, 500
	f := newFixture(t, testbed.Redis(t))
	for first := 0; first < tenants; first += batch {
		var submissions []Submission
		for i := range batch {
			submissions = append(submissions, submission(tenant(fmt.Sprint("one-off", first+i)), func(s *Submission) {
				s.Key, s.Expiry = "k", &When{After: DefaultTimeout}
			}))
		}
		f.ok(errorOf(f.Submit(f.ctx, submissions)))
		// Every job fails once. Most then succeed; the rest die, and are cancelled, replayed or both.
		var dead []int64
		for leases := f.lease(batch); len(leases) > 0; leases = f.lease(batch) {
			reports := make([]job.Report, len(leases))
			for i, lease := range leases {
				reports[i] = job.Report{Job: lease.Job.ID, Lease: lease.Number, Outcome: job.OutcomeSucceeded, Result: []byte("1")}
				if lease.Job.Attempts == 1 {
					reports[i] = reportOf(lease, job.OutcomeFailed)
					if reports[i].RetryIn, reports[i].Permanent = new(job.Duration(0)), i%25 == 0; reports[i].Permanent {
						reports[i].RetryIn, dead = nil, append(dead, lease.Job.ID)
					}
				}
			}
			f.ok(errorOf(f.Finish(f.ctx, reports)))
		}
		for i, id := range dead {
			if i%3 != 0 {
				f.ok(f.Cancel(f.ctx, id, false))
			}
			if i%3 != 1 {
				f.ok(errorOf(f.Replay(f.ctx, id)))
			}
		}
		f.succeed(f.lease(batch)...)
	}
	counts := f.counts()
	same(t, fmt.Sprint("all finished, some cancelled: ", counts), counts.Succeeded+counts.Cancelled == tenants && counts.Cancelled > 0, true)

	f.advance(DefaultRetention)
	f.sweep()
	own := f.shards[0].prefix + "shard"
	same(t, "keys left", strings.Join(f.client.Keys(f.ctx, "*").Val(), " "), own)
	same(t, "the shard's own key stays small", f.client.MemoryUsage(f.ctx, own).Val() < 1000, true)
}
