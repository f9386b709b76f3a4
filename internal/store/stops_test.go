package store_test

import (
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestStops_HoldUpWhatTheAttemptExcluded(t *testing.T) {
	t.Parallel()
	cancel := func(f *storetest.Fixture, lease job.Lease) { f.Must(f.Cancel(f.Ctx, lease.Job.ID, true)) }
	inSchedule := func(s *store.Submission) { s.Schedule, s.AfterSchedule = "nightly", true }
	// Each ends a running attempt from outside, and leaves one job that must wait for it.
	exclusions := map[string]func(f *storetest.Fixture) job.Lease{
		"serial": func(f *storetest.Fixture) job.Lease {
			f.SubmitN(2, storetest.Serial("account"))
			lease := f.LeaseOne()
			cancel(f, lease)
			return lease
		},
		"schedule": func(f *storetest.Fixture) job.Lease {
			f.SubmitOne(func(s *store.Submission) { s.Schedule = "nightly" })
			lease := f.LeaseOne()
			cancel(f, lease)
			f.SubmitOne(inSchedule)
			return lease
		},
		"cap": func(f *storetest.Fixture) job.Lease {
			f.SetTenant(job.Default, storetest.MaxRunning(1))
			f.SubmitN(2)
			lease := f.LeaseOne()
			cancel(f, lease)
			return lease
		},
		"replay": func(f *storetest.Fixture) job.Lease {
			f.SubmitOne()
			lease := f.LeaseOne()
			cancel(f, lease)
			f.Must(storetest.ErrorOf(f.Replay(f.Ctx, lease.Job.ID)))
			return lease
		},
		"erasure": func(f *storetest.Fixture) job.Lease {
			f.SubmitOne(storetest.Serial("account"))
			lease := f.LeaseOne()
			f.Must(f.DeleteTenant(f.Ctx, job.Default))
			f.SubmitOne(storetest.Serial("account"))
			return lease
		},
	}
	ends := map[string]func(f *storetest.Fixture, lease job.Lease){
		"report": func(f *storetest.Fixture, lease job.Lease) {
			storetest.NotEqual(f.T, "the report's refusal", f.TryReport(storetest.ReportOf(lease, job.OutcomeFailed)), nil)
		},
		"release": func(f *storetest.Fixture, lease job.Lease) {
			storetest.ErrorIs(f.T, "the release", f.Release(f.Ctx, lease.Number), job.ErrLeaseLost)
		},
		"expiry": func(f *storetest.Fixture, _ job.Lease) {
			f.Advance(time.Millisecond)
			f.SweepAll()
		},
	}
	testbed.EachRedis(t, func(t *testing.T, url string) {
		for exclusion, begin := range exclusions {
			for way, end := range ends {
				t.Run(exclusion+"/"+way, func(t *testing.T) {
					f := storetest.NewAt(t, store.Config{URL: url, Namespace: store.NewToken()}, time.Now().Truncate(time.Second))
					lease := begin(f)
					f.Advance(storetest.LeaseLength - time.Millisecond)
					f.SweepAll()
					storetest.Empty(t, "leases while it may be running", f.LeaseUpTo(1))
					storetest.Equal(t, "a renewal says cancelled", store.IsCancelled(storetest.ErrorOf(f.Renew(f.Ctx, lease.Number, 0))), true)
					f.Audit()

					end(f, lease)
					f.Succeed(f.LeaseOne())
					f.Audit()
					f.Must(f.Redis().FlushAll(f.Ctx).Err())
				})
			}
		}
	})
}

func TestStops_MakeAScheduleSkip(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		alone := func(firing *store.Firing) { firing.Alone = true }
		f.AddSchedules("s", 1, f.Now)
		f.Fire(f.TakeDue(1), alone)
		leases, err := f.Lease(f.Ctx, store.LeaseRequest{Worker: "w", Queues: []string{job.Default}, Count: 1, Length: time.Hour})
		f.Must(err)
		f.Must(f.Cancel(f.Ctx, leases[0].Job.ID, true))
		f.Advance(time.Minute)
		storetest.Equal(t, "jobs made while it may be running", f.Fire(f.TakeDue(1), alone), 0)

		storetest.ErrorIs(t, "the release", f.Release(f.Ctx, leases[0].Number), job.ErrLeaseLost)
		f.Advance(time.Minute)
		storetest.Equal(t, "jobs made afterwards", f.Fire(f.TakeDue(1), alone), 1)
	})
}
