package store_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// churn keeps so many slots busy, ending the oldest job before each start, and returns the jobs started.
func churn(f *storetest.Fixture, slots, starts int) (started []job.Job) {
	f.T.Helper()
	running := f.LeaseUpTo(slots)
	for range starts {
		f.Succeed(running[0])
		running = append(running[1:], f.LeaseOne())
		started = append(started, running[len(running)-1].Job)
	}
	f.Succeed(running...)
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
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		for _, p := range []job.Priority{job.Low, job.Normal, job.High} {
			f.SubmitN(100, storetest.Priority(p))
		}
		storetest.Equal(t, "first", churn(f, 1, 20)[0].Priority != job.Low, true)
		var started []job.Job
		for _, lease := range f.LeaseUpTo(42) {
			started = append(started, lease.Job)
		}
		storetest.Equal(t, "shares", fmt.Sprint(tally(started, byPriority)), "map[high:32 low:2 normal:8]")
		storetest.Equal(t, "the rest, with no slot left idle", len(f.LeaseUpTo(1000)), 300-21-42)
	})
}

func TestTicketsHandedBackKeepTheirTurn(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitN(100, storetest.Priority(job.High))
		f.SubmitN(100, storetest.Priority(job.Low))
		var started []job.Job
		for range 34 {
			bounce := storetest.NewSync("w", 1)
			bounce.Returns = storetest.TicketsOf(f.OfferSlots("w", 1))
			grant := f.SendSync(storetest.NewSync("w", 1, f.SendSync(bounce).Issued...)).Leases[0]
			started = append(started, grant.Job)
		}
		storetest.Equal(t, "shares", fmt.Sprint(tally(started, byPriority)), "map[high:32 low:2]")
	})
}

func TestWeightsSetTheSharesWhateverTheSlots(t *testing.T) {
	t.Parallel()
	for _, slots := range []int{1, 2, 3, 5, 40} {
		t.Run(fmt.Sprint(slots, " slots"), func(t *testing.T) {
			t.Parallel()
			f := storetest.New(t, testbed.Redis(t))
			f.SetTenant("heavy", job.TenantChange{Weight: job.Set(3)})
			f.SubmitN(500, storetest.Tenant("heavy"))
			f.SubmitN(500, storetest.Tenant("light"))
			shares := tally(churn(f, slots, 400), byTenant)
			if ratio := float64(shares["heavy"]) / float64(shares["light"]); math.Abs(ratio/3-1) > 0.1 {
				t.Errorf("got %v, want within 10%% of 3 : 1", shares)
			}
		})
	}
}

func TestTheNextFreeSlotGoesToTheTenantThatIsNotFlooding(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitN(300, storetest.Tenant("flood"), storetest.RunAt(f.Now.Add(-time.Hour)))
		long := f.LeaseUpTo(20)
		f.Succeed(long[0])
		for range 30 { // far more turns than plain rotation would give it
			f.SubmitOne(storetest.Tenant("trickle"))
			short := f.LeaseOne()
			storetest.Equal(t, "tenant", short.Job.Tenant, "trickle")
			f.Succeed(short)
		}
		id := f.SubmitOne(storetest.Tenant("flood"), storetest.Priority(job.High))
		storetest.Equal(t, "a high job of the flood's own", f.LeaseOne().Job.ID, id)
	})
}

func TestAStreamOfNewcomersStarvesNobody(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitN(50, storetest.Tenant("old"))
		for i := range 40 {
			f.SubmitOne(storetest.Tenant(fmt.Sprint("new", i)))
			f.Succeed(f.LeaseOne())
		}
		old, err := f.Tenant(f.Ctx, "old")
		f.Must(err)
		if old.Jobs.Succeeded < 5 {
			t.Errorf("the old tenant got %d of 40 starts", old.Jobs.Succeeded)
		}
	})
}

// BenchmarkBystanders is a round of 200 jobs beside tenants that have none to start: a third each
// idle, paused and at their cap. Its cost should not depend on their number.
func BenchmarkBystanders(b *testing.B) {
	for _, tenants := range []int{10, 100_000} {
		f := storetest.NewSharded(b, testbed.Redis(b), 1)
		addBystanders(f, tenants)
		b.Run(fmt.Sprint("tenants=", tenants), func(b *testing.B) {
			f.SubmitN(200 * b.N)
			b.ResetTimer()
			for range b.N {
				storetest.Equal(b, "leases", len(f.OfferAndClaim("w", 200)), 200)
				f.DispatchAll()
			}
		})
	}
}

func addBystanders(f *storetest.Fixture, tenants int) {
	var changes errgroup.Group
	changes.SetLimit(200) // each waits for its pause to take hold
	var submissions []store.Submission
	for i := range tenants {
		name := fmt.Sprint("bystander", i)
		s := storetest.Submission(storetest.Tenant(name))
		switch i % 3 {
		case 0:
			s.Run.After = time.Hour
		case 1:
			changes.Go(func() error {
				return storetest.ErrorOf(f.ChangeTenant(f.Ctx, name, job.TenantChange{Paused: job.Set(true)}))
			})
		case 2:
			changes.Go(func() error { return storetest.ErrorOf(f.ChangeTenant(f.Ctx, name, storetest.MaxRunning(1))) })
		}
		submissions = append(submissions, s, s)
	}
	f.Must(changes.Wait())
	for i := 0; i < len(submissions); i += 10_000 {
		_, err := f.Submit(f.Ctx, submissions[i:min(i+10_000, len(submissions))])
		f.Must(err)
	}
	f.LeaseAll() // brings the capped ones to their cap
	storetest.Equal(f.T, "running", f.Counts().Running, int64(tenants/3))
}
