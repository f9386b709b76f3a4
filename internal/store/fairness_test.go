package store

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func (f *fixture) setTenant(name string, change job.TenantChange) {
	f.t.Helper()
	_, err := f.ChangeTenant(f.ctx, name, change)
	f.ok(err)
}

func (f *fixture) setQueue(name string, change job.QueueChange) {
	f.t.Helper()
	_, err := f.ChangeQueue(f.ctx, name, change)
	f.ok(err)
}

// churn keeps so many slots busy, ending the oldest job before each start, and returns the jobs started.
func (f *fixture) churn(slots, starts int) (started []job.Job) {
	f.t.Helper()
	running := f.lease(slots)
	for range starts {
		f.succeed(running[0])
		running = append(running[1:], f.leaseOne())
		started = append(started, running[len(running)-1].Job)
	}
	f.succeed(running...)
	return started
}

func tally[K comparable](jobs []job.Job, by func(job.Job) K) map[K]int {
	counts := map[K]int{}
	for _, j := range jobs {
		counts[by(j)]++
	}
	return counts
}

func byTenant(j job.Job) string         { return j.Tenant }
func byPriority(j job.Job) job.Priority { return j.Priority }

func TestBackedUpPrioritiesStartSixteenFourOne(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		for _, p := range []job.Priority{job.Low, job.Normal, job.High} {
			f.submit(100, priority(p))
		}
		same(t, "first", f.churn(1, 20)[0].Priority != job.Low, true)
		var started []job.Job
		for _, lease := range f.lease(42) {
			started = append(started, lease.Job)
		}
		same(t, "shares", fmt.Sprint(tally(started, byPriority)), "map[high:32 low:2 normal:8]")
		same(t, "the rest, with no slot left idle", len(f.lease(1000)), 300-21-42)
	})
}

func TestTicketsHandedBackKeepTheirTurn(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.submit(100, priority(job.High))
		f.submit(100, priority(job.Low))
		var started []job.Job
		for range 34 {
			bounce := syncOf("w", 1)
			bounce.Returns = f.sync(syncOf("w", 1)).Issued
			grant := f.sync(syncOf("w", 1, f.sync(bounce).Issued...)).Grants[0]
			started = append(started, grant.Job)
		}
		same(t, "shares", fmt.Sprint(tally(started, byPriority)), "map[high:32 low:2]")
	})
}

func TestWeightsSetTheSharesWhateverTheSlots(t *testing.T) {
	t.Parallel()
	for _, slots := range []int{1, 2, 3, 5, 40} {
		t.Run(fmt.Sprint(slots, " slots"), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, testbed.Redis(t))
			f.setTenant("heavy", job.TenantChange{Weight: job.Set(3)})
			f.submit(500, tenant("heavy"))
			f.submit(500, tenant("light"))
			shares := tally(f.churn(slots, 400), byTenant)
			if ratio := float64(shares["heavy"]) / float64(shares["light"]); math.Abs(ratio/3-1) > 0.1 {
				t.Errorf("got %v, want within 10%% of 3 : 1", shares)
			}
		})
	}
}

func TestTheNextFreeSlotGoesToTheTenantThatIsNotFlooding(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.submit(300, tenant("flood"), at(f.now.Add(-time.Hour)))
		long := f.lease(20)
		f.succeed(long[0])
		for range 30 { // far more turns than plain rotation would give it
			f.submit(1, tenant("trickle"))
			short := f.leaseOne()
			same(t, "tenant", short.Job.Tenant, "trickle")
			f.succeed(short)
		}
		id := f.submit(1, tenant("flood"), priority(job.High))[0]
		same(t, "a high job of the flood's own", f.leaseOne().Job.ID, id)
	})
}

func TestAStreamOfNewcomersStarvesNobody(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.submit(50, tenant("old"))
		for i := range 40 {
			f.submit(1, tenant(fmt.Sprint("new", i)))
			f.succeed(f.leaseOne())
		}
		old, err := f.Tenant(f.ctx, "old")
		f.ok(err)
		if old.Jobs.Succeeded < 5 {
			t.Errorf("the old tenant got %d of 40 starts", old.Jobs.Succeeded)
		}
	})
}

// BenchmarkBystanders is a round of 200 jobs beside tenants that have none to start: a third each
// idle, paused and at their cap. Its cost should not depend on their number.
func BenchmarkBystanders(b *testing.B) {
	for _, tenants := range []int{10, 100_000} {
		f := openFixture(b, testbed.Redis(b), 1)
		defer f.Close()
		f.addBystanders(tenants)
		b.Run(fmt.Sprint("tenants=", tenants), func(b *testing.B) {
			f.submit(200 * b.N)
			b.ResetTimer()
			for range b.N {
				same(b, "leases", len(f.sync(syncOf("w", 200, f.sync(syncOf("w", 200)).Issued...)).Grants), 200)
				f.dispatch()
			}
		})
	}
}

func (f *fixture) addBystanders(tenants int) {
	sh := f.shards[0]
	var submissions []Submission
	for i := range tenants {
		name := fmt.Sprint("bystander", i)
		s := submission(tenant(name))
		if i%3 == 0 {
			s.Run.After = time.Hour
		} else {
			_, err := sh.run(f.ctx, "settenant", name, 1, []string{"", "paused", "maxRunning"}[i%3], 1)
			f.ok(err)
		}
		submissions = append(submissions, s, s)
	}
	for i := 0; i < len(submissions); i += 10_000 {
		_, err := f.Submit(f.ctx, submissions[i:min(i+10_000, len(submissions))])
		f.ok(err)
	}
	f.leaseAll() // brings the capped ones to their cap
	same(f.t, "running", f.counts().Running, int64(tenants/3))
}
