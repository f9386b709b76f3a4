package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

func TestFinishedJobsAreTrimmedAndLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.setTenant("limited", job.TenantChange{Rate: job.Set(1.0)})
		f.putSchedules("s", 3, f.now)
		due := f.take(3)
		f.fire(due, nil)
		for _, s := range due {
			f.ok(f.DeleteSchedule(f.ctx, s.ScheduleName))
		}
		var submissions []Submission
		for i := range 300 {
			submissions = append(submissions, submission(tenant(fmt.Sprint("one-off", i)), func(s *Submission) { s.Key = "k" }))
		}
		_, err := f.Submit(f.ctx, submissions)
		f.ok(err)
		f.submit(1, tenant("limited"))
		leases := append(f.lease(200), f.lease(200)...)
		dead, replayed := leases[0], leases[1]
		f.ok(f.finish(job.Report{Job: dead.Job.ID, Lease: dead.Number, Outcome: job.OutcomeFailed, Error: "boom", Permanent: true}))
		f.ok(f.Cancel(f.ctx, replayed.Job.ID, true))
		f.ok(f.finish(job.Report{Job: leases[2].Job.ID, Lease: leases[2].Number, Outcome: job.OutcomeSucceeded, Result: []byte("1")}))
		f.succeed(leases[3:]...)

		f.advance(DefaultRetention - time.Millisecond)
		f.sweep()
		same(t, "within the retention", f.counts(), job.Counts{Succeeded: 302, Dead: 1, Cancelled: 1})
		_, err = f.Replay(f.ctx, replayed.Job.ID)
		f.ok(err)
		f.succeed(f.leaseOne())
		f.advance(time.Millisecond)
		f.sweep()
		same(t, "past it", f.counts(), job.Counts{Succeeded: 1, Dead: 1})
		_, err = f.Get(f.ctx, leases[2].Job.ID)
		same(t, "gone", errors.Is(err, job.ErrNotFound), true)
		f.audit()

		f.ok(f.Cancel(f.ctx, dead.Job.ID, false))
		f.setTenant("limited", job.TenantChange{Rate: job.Clear[float64]()})
		f.advance(DefaultRetention)
		f.sweep()
		same(t, "keys left", strings.Join(f.client.Keys(f.ctx, "*").Val(), " "), f.shards[0].prefix+"shard")
	})
}
