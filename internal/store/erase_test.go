package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestADeletedTenantLeavesNothingAndTakesNothingElse(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.Redis(t))
	const doomed = "acme"
	f.putSchedules("s", 900, f.now) // a third are the doomed tenant's
	f.fire(f.take(30), nil)
	for i := range 12 {
		f.submit(100, tenant(doomed), at(f.now.Add(time.Duration(i%2)*time.Hour)), func(s *Submission) { s.Payload = []byte(`"secret"`) })
		f.submit(1, tenant(doomed), func(s *Submission) { s.Key, s.Expiry = fmt.Sprint(i), &When{After: time.Hour} })
		f.submit(20, tenant(doomed+"2"), queue("other"))
	}
	leases := f.lease(50)
	f.succeed(leases[:20]...)
	f.ok(f.finish(reportOf(leases[20], job.OutcomeFailed)))
	f.sync(syncOf("w", 10))
	f.setTenant(doomed, job.TenantChange{Weight: job.Set(2)})

	// The node dies after the first part.
	done, err := f.shards[0].run(f.ctx, "erase", newToken(), doomed)
	f.ok(err)
	same(t, "done in one script", done.int(), 0)
	for _, lease := range f.lease(50) {
		same(t, "a job of the tenant starts", lease.Job.Tenant == doomed, false)
	}
	f.advance(time.Minute)
	f.sweep()
	f.advance(time.Minute)
	f.sweep()

	f.audit()
	other, err := f.Tenant(f.ctx, doomed+"2")
	f.ok(err)
	same(t, "another tenant's jobs", other.Jobs.Waiting, 240)
	for _, key := range f.client.Keys(f.ctx, "*").Val() {
		content := fmt.Sprint(key, "\x1f", f.client.HGetAll(f.ctx, key).Val(), f.client.ZRange(f.ctx, key, 0, -1).Val())
		if strings.Contains(content, "secret") || strings.Contains(content, doomed+joint) || strings.Contains(content, doomed+":") {
			t.Errorf("%q has a trace of the tenant", key)
		}
	}
	_, err = f.Renew(f.ctx, leases[49].Number, 0)
	same(t, "a lease is lost", errors.Is(err, job.ErrLeaseLost), true)
}

func TestAJobSubmittedWhileItsTenantIsBeingErasedIsKept(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.submit(600)
		_, err := f.shards[0].run(f.ctx, "erase", newToken(), job.Default)
		f.ok(err)
		id := f.submit(1)[0]
		f.sweep()
		same(t, "counts", f.counts(), job.Counts{Waiting: 1, Due: 1})
		same(t, "the job", f.leaseOne().Job.ID, id)
	})
}

func TestASubmitIsNotAnsweredWithAJobThatIsAboutToBeErased(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		again := []Submission{
			submission(tenant("acme"), func(s *Submission) { s.Key = "k" }),
			submission(tenant("acme"), func(s *Submission) { s.Unique = job.Uniqueness{Key: "u", OnConflict: job.Replace} }),
		}
		submit := func() []Submitted {
			answers, err := f.Submit(f.ctx, again)
			f.ok(err)
			return answers
		}
		f.putSchedules("s", 900, time.Time{}) // a third are acme's
		f.submit(600, tenant("acme"))
		submit()
		token := newToken()
		for _, part := range []string{"the schedules", "the jobs"} {
			_, err := f.shards[0].run(f.ctx, "erase", token, "acme")
			f.ok(err)
			for _, answer := range submit() {
				same(t, "put off while it erases "+part, errors.Is(answer.Err, job.ErrUnavailable), true)
			}
		}
		f.sweep()
		for _, answer := range submit() {
			f.ok(answer.Err)
		}
		same(t, "counts", f.counts(), job.Counts{Waiting: 2, Due: 2})
	})
}
