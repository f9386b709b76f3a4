package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestErase_ADeletedTenantLeavesNothingAndTakesNothingElse(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.Redis(t))
	const doomed = "acme"
	f.AddSchedules("s", 900, f.Now) // a third are the doomed tenant's
	f.Fire(f.TakeDue(30))
	for i := range 12 {
		f.SubmitN(100, storetest.Tenant(doomed), storetest.RunAt(f.Now.Add(time.Duration(i%2)*time.Hour)), storetest.Payload(`"secret"`))
		f.SubmitOne(storetest.Tenant(doomed), storetest.Key(fmt.Sprint(i)), storetest.ExpiresAfter(time.Hour))
		f.SubmitN(20, storetest.Tenant(doomed+"2"), storetest.Queue("other"))
	}
	leases := f.LeaseUpTo(50)
	f.Succeed(leases[:20]...)
	f.Report(storetest.ReportOf(leases[20], job.OutcomeFailed))
	f.OfferSlots("w", 10)
	f.SetTenant(doomed, job.TenantChange{Weight: job.Set(2)})

	// The node dies after the first part.
	if f.EraseStep(store.NewToken(), doomed) {
		t.Fatal("one script erased it all, which leaves the sweeper nothing to go on with")
	}
	for _, lease := range f.LeaseUpTo(50) {
		storetest.NotEqual(t, "the tenant of a job that starts", lease.Job.Tenant, doomed)
	}
	f.Advance(time.Minute)
	f.SweepAll()
	f.Advance(time.Minute)
	f.SweepAll()

	f.Audit()
	other, err := f.Tenant(f.Ctx, doomed+"2")
	f.Must(err)
	storetest.Equal(t, "another tenant's jobs", other.Jobs.Waiting, 240)
	storetest.Empty(t, "keys with a trace of the tenant", f.KeysWithTraceOf(doomed, "secret"))
	_, err = f.Renew(f.Ctx, leases[49].Number, 0)
	storetest.ErrorIs(t, "a lease is lost", err, job.ErrLeaseLost)
}

func TestErase_AJobSubmittedWhileItsTenantIsBeingErasedIsKept(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitN(600)
		f.EraseStep(store.NewToken(), job.Default)
		id := f.SubmitOne()
		f.SweepAll()
		storetest.Equal(t, "counts", f.Counts(), job.Counts{Waiting: 1, Due: 1})
		storetest.Equal(t, "the job", f.LeaseOne().Job.ID, id)
	})
}

func TestErase_ASubmitIsNotAnsweredWithAJobThatIsAboutToBeErased(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		again := []store.Submission{
			storetest.Submission(storetest.Tenant("acme"), storetest.Key("k")),
			storetest.Submission(storetest.Tenant("acme"), func(s *store.Submission) { s.Unique = job.Uniqueness{Key: "u", OnConflict: job.Replace} }),
		}
		submit := func() []store.Submitted {
			answers, err := f.Submit(f.Ctx, again)
			f.Must(err)
			return answers
		}
		f.AddSchedules("s", 900, time.Time{}) // a third are acme's
		f.SubmitN(600, storetest.Tenant("acme"))
		submit()
		token := store.NewToken()
		for _, part := range []string{"the schedules", "the jobs"} {
			f.EraseStep(token, "acme")
			for _, answer := range submit() {
				storetest.ErrorIs(t, "a submit while it erases "+part, answer.Err, job.ErrUnavailable)
			}
		}
		f.SweepAll()
		for _, answer := range submit() {
			f.Must(answer.Err)
		}
		storetest.Equal(t, "counts", f.Counts(), job.Counts{Waiting: 2, Due: 2})
	})
}

func TestErase_ASchedulePutMeanwhileIsRefusedOrKept(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.AnyRedis(t))
	f.AddSchedules("s", 900, time.Time{}) // a third are acme's
	f.SubmitN(600, storetest.Tenant("acme"))
	late := store.Schedule{ScheduleName: store.ScheduleName{Tenant: "acme", Name: "z"}, Plan: []byte("{}"), CreatedAt: f.Now}
	put := func() error { return f.PutSchedules([]store.SchedulePut{{Schedule: late, Queue: job.Default}})[0].Err }
	token := store.NewToken()
	f.EraseStep(token, "acme")
	storetest.ErrorIs(t, "a put while it erases the schedules", put(), job.ErrUnavailable)
	f.EraseStep(token, "acme")
	f.Must(put())
	f.SweepAll()
	left, _, err := f.ListSchedules(f.Ctx, store.ScheduleFilter{Tenant: "acme", Limit: 10})
	f.Must(err)
	storetest.Equal(t, "schedules left", len(left), 1)
}
