package store

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func capOf(n int) job.TenantChange { return job.TenantChange{MaxRunning: job.Set(n)} }

func TestADeadWorkersSlotsComeBackWhenItsLeasesEnd(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.setTenant(job.Default, capOf(3))
		f.submit(10)
		same(t, "leases", len(f.lease(10)), 3)
		f.advance(testLease - time.Millisecond)
		f.sweep()
		same(t, "leases while they hold", len(f.lease(10)), 0)
		f.advance(time.Millisecond)
		f.sweep()
		same(t, "leases afterwards", len(f.lease(10)), 3)
	})
}

func TestTicketsInOneQueueHoldUpNoOther(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.setTenant(job.Default, capOf(2))
		f.submit(5, queue("unread"), priority(job.High))
		f.submit(5)
		f.submit(5, queue("other"))
		tickets := f.sync(syncOf("w", 10)).Issued
		same(t, "tickets", countTickets(tickets), 2)
		f.leaseOne("other")
		same(t, "leases for the two tickets", len(f.sync(syncOf("w", 10, tickets...)).Grants), 1)
	})
}

func TestACappedTenantsSlotRotatesOverItsPriorities(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.setTenant(job.Default, capOf(1))
		f.submit(50, priority(job.High))
		f.submit(50, priority(job.Low))
		same(t, "shares", fmt.Sprint(tally(f.churn(1, 34), byPriority)), "map[high:32 low:2]")
	})
}

func TestACappedTenantsSlotRotatesOverItsQueuesThatHaveWorkers(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.setTenant(job.Default, capOf(1))
		queues := []string{"a", "b", "c", "unread"}
		for _, name := range queues {
			f.submit(10, queue(name))
		}
		lease, order := f.leaseOne("a"), ""
		for _, name := range queues[:3] {
			waiting := syncOf(name, 1)
			waiting.Queues = []string{name}
			f.sync(waiting)
		}
		for range 6 {
			f.succeed(lease)
			tickets := f.dispatch()
			same(t, "tickets", countTickets(tickets), 1)
			claim := syncOf(tickets[0].Queue, 2, tickets...)
			claim.Queues = []string{tickets[0].Queue}
			lease = f.sync(claim).Grants[0].Lease
			order += lease.Job.Queue
			f.dispatch()
		}
		same(t, "order", order, "bcabca")

		f.succeed(lease) // and the worker of b, whose turn it is, has died
		f.advance(100 * time.Millisecond)
		f.leaseOne("unread")
	})
}

func TestAPauseHoldsForTicketsAlreadyOut(t *testing.T) {
	t.Parallel()
	for name, pause := range map[string]func(*fixture, bool){
		"tenant": func(f *fixture, paused bool) { f.setTenant(job.Default, job.TenantChange{Paused: job.Set(paused)}) },
		"queue":  func(f *fixture, paused bool) { f.setQueue(job.Default, job.QueueChange{Paused: job.Set(paused)}) },
		"defaults": func(f *fixture, paused bool) {
			_, err := f.ChangeTenantDefaults(f.ctx, job.TenantChange{Paused: job.Set(paused)})
			f.ok(err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachRedis(t, func(t *testing.T, f *fixture) {
				ids := f.submit(3)
				tickets := f.sync(syncOf("w", 2)).Issued
				pause(f, true)
				f.submit(1)
				refused := f.sync(syncOf("w", 2, tickets...))
				same(t, "leases and tickets", len(refused.Grants)+len(refused.Issued)+len(f.dispatch())+len(f.lease(5)), 0)
				pause(f, false)
				same(t, "tickets after it", fmt.Sprint(f.dispatch()[0].Jobs), fmt.Sprint(ids[:2]))
			})
		})
	}
}

func TestNewDefaultsReachEveryHeldTenantButNotOneWithItsOwnValue(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.Redis(t))
	_, err := f.ChangeTenantDefaults(f.ctx, capOf(0))
	f.ok(err)
	f.setTenant("t7", capOf(0))
	for i := range 500 {
		f.submit(1, tenant(fmt.Sprint("t", i)))
	}
	same(t, "leases", len(f.lease(1000)), 0)
	_, err = f.ChangeTenantDefaults(f.ctx, job.TenantChange{MaxRunning: job.Clear[int]()})
	f.ok(err)
	f.sweep()
	f.leaseAll()
	same(t, "counts", f.counts(), job.Counts{Running: 499, Waiting: 1, Due: 1})
}

func TestMaxWaitingRefusesSubmitsAndNeverARetry(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.setTenant(job.Default, job.TenantChange{MaxWaiting: job.Set(2)})
		f.submit(1)
		lease := f.leaseOne()
		answers, err := f.Submit(f.ctx, []Submission{submission(), submission(priority(job.Low)), submission(), submission(tenant("other"))})
		f.ok(err)
		for i, answer := range answers {
			same(t, "full", errors.Is(answer.Err, job.ErrTenantFull), i == 2)
		}
		f.ok(f.finish(reportOf(lease, job.OutcomeFailed)))
		same(t, "waiting", f.counts().Waiting, 4)
	})
}

// startsWithin runs a worker, whose every request takes 3 ms, and returns when its jobs start.
func (f *fixture) startsWithin(length time.Duration) (starts []time.Duration) {
	began := f.now
	var last Synced
	for f.now.Sub(began) < length {
		sync := syncOf("w", 100, last.Issued...)
		sync.Backlog = last.Backlog
		last = f.sync(sync)
		for _, grant := range last.Grants {
			starts = append(starts, f.now.Add(grant.StartIn).Sub(began))
		}
		last.Issued = append(last.Issued, f.dispatch()...)
		f.advance(3 * time.Millisecond)
	}
	slices.Sort(starts)
	return slices.DeleteFunc(starts, func(start time.Duration) bool { return start > length })
}

func TestARateIsReachedAndNeverPassed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		of            string
		shards, burst int
		rate          float64
		length        time.Duration
	}{
		{"tenant", 1, 1, 300, time.Second}, {"tenant", 1, 20, 50, time.Second}, {"queue", 1, 1, 300, time.Second},
		{"queue", 3, 1, 300, 2 * time.Second}, {"queue", 3, 1, 25, 2 * time.Second}, {"queue", 3, 20, 50, 2 * time.Second},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			f := openFixture(t, testbed.Redis(t), c.shards)
			defer f.Close()
			tenants := []string{"a", "b", "c", "d", "e", "f"}
			if c.of == "tenant" {
				tenants = tenants[:1]
				f.setTenant("a", job.TenantChange{Rate: job.Set(c.rate), Burst: job.Set(c.burst)})
			} else {
				f.setQueue(job.Default, job.QueueChange{Rate: job.Set(c.rate), Burst: job.Set(c.burst)})
			}
			for _, name := range tenants {
				f.submit(400, tenant(name))
				f.submit(400, tenant(name), priority(job.Low))
			}
			starts := f.startsWithin(c.length)
			if most := float64(c.burst) + c.rate*c.length.Seconds(); float64(len(starts)) < 0.95*most {
				t.Errorf("%d started, want at least 95%% of %.0f", len(starts), most)
			}
			same(t, "the burst starts at once", starts[c.burst-1] < 20*time.Millisecond, true)
			for i := range starts {
				for k := i; k < len(starts); k++ {
					if span := starts[k] - starts[i] + 2*time.Microsecond; float64(k-i+1) > float64(c.burst)+c.rate*span.Seconds() {
						t.Fatalf("%d started within %v", k-i+1, span)
					}
				}
			}
		})
	}
}

func TestRaisingASlowRateAppliesAtOnce(t *testing.T) {
	t.Parallel()
	for name, set := range map[string]func(*fixture, float64){
		"tenant": func(f *fixture, rate float64) { f.setTenant(job.Default, job.TenantChange{Rate: job.Set(rate)}) },
		"queue":  func(f *fixture, rate float64) { f.setQueue(job.Default, job.QueueChange{Rate: job.Set(rate)}) },
	} {
		for _, shards := range []int{1, 2} {
			t.Run(fmt.Sprint(name, shards), func(t *testing.T) {
				t.Parallel()
				f := openFixture(t, testbed.AnyRedis(t), shards)
				defer f.Close()
				set(f, 1.0/3600)
				f.submit(3)
				same(t, "leases", len(f.lease(3)), 1)
				f.advance(time.Minute)
				same(t, "leases a minute on", len(f.lease(3)), 0)
				set(f, 10)
				f.advance(200 * time.Millisecond)
				f.leaseOne()
			})
		}
	}
}

func TestAQueueHeldByItsRateKeepsNoSlotsFromAnotherOverShards(t *testing.T) {
	t.Parallel()
	f := openFixture(t, testbed.Redis(t), 16)
	defer f.Close()
	f.setQueue("slow", job.QueueChange{Rate: job.Set(0.01)})
	for i := range 64 {
		f.submit(2, queue("slow"), tenant(fmt.Sprint(i)))
	}
	f.submit(100)
	var last Synced
	for range 30 {
		sync := syncOf("w", 4+countTickets(last.Issued), last.Issued...)
		sync.Queues, sync.Backlog = []string{job.Default, "slow"}, last.Backlog
		last = f.sync(sync)
	}
	same(t, "running", f.counts().Running, 100)
}
