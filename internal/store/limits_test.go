package store_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestCap_ADeadWorkersSlotsComeBackWhenItsLeasesEnd(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SetTenant(job.Default, storetest.MaxRunning(3))
		f.SubmitN(10)
		storetest.Equal(t, "leases", len(f.LeaseUpTo(10)), 3)
		f.Advance(storetest.LeaseLength - time.Millisecond)
		f.SweepAll()
		storetest.Empty(t, "leases while they hold", f.LeaseUpTo(10))
		f.Advance(time.Millisecond)
		f.SweepAll()
		storetest.Equal(t, "leases afterwards", len(f.LeaseUpTo(10)), 3)
	})
}

func TestCap_TicketsInOneQueueHoldUpNoOther(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SetTenant(job.Default, storetest.MaxRunning(2))
		f.SubmitN(5, storetest.Queue("unread"), storetest.Priority(job.High))
		f.SubmitN(5)
		f.SubmitN(5, storetest.Queue("other"))
		tickets := f.OfferSlots("w", 10)
		storetest.Equal(t, "tickets", storetest.CountTickets(tickets), 2)
		f.LeaseOne("other")
		storetest.Equal(t, "leases for the two tickets", len(f.Claim("w", 10, tickets...)), 1)
	})
}

func TestCap_ACappedTenantsSlotRotatesOverItsPriorities(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SetTenant(job.Default, storetest.MaxRunning(1))
		f.SubmitN(50, storetest.Priority(job.High))
		f.SubmitN(50, storetest.Priority(job.Low))
		storetest.DeepEqual(t, "shares", countBy(churn(f, 1, 34), byPriority), map[job.Priority]int{job.High: 32, job.Low: 2})
	})
}

func TestCap_ACappedTenantsSlotRotatesOverItsQueuesThatHaveWorkers(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SetTenant(job.Default, storetest.MaxRunning(1))
		queues := []string{"a", "b", "c", "unread"}
		for _, name := range queues {
			f.SubmitN(10, storetest.Queue(name))
		}
		lease := f.LeaseOne("a")
		order := ""
		for _, name := range queues[:3] {
			waiting := storetest.NewSync(name, 1)
			waiting.Queues = []string{name}
			f.SendSync(waiting)
		}
		for range 6 {
			f.Succeed(lease)
			tickets := f.DispatchAll()
			storetest.Equal(t, "tickets", storetest.CountTickets(tickets), 1)
			claim := storetest.NewSync(tickets[0].Queue, 2, tickets...)
			claim.Queues = []string{tickets[0].Queue}
			lease = f.SendSync(claim).Leases[0]
			order += lease.Job.Queue
			f.DispatchAll()
		}
		storetest.Equal(t, "order", order, "bcabca")

		f.Succeed(lease) // and the worker of b, whose turn it is, has died
		f.Advance(100 * time.Millisecond)
		f.LeaseOne("unread")
	})
}

func TestPause_HoldsForTicketsAlreadyOut(t *testing.T) {
	t.Parallel()
	for name, pause := range map[string]func(*storetest.Fixture, bool){
		"tenant": func(f *storetest.Fixture, paused bool) {
			f.SetTenant(job.Default, job.TenantChange{Paused: job.Set(paused)})
		},
		"queue": func(f *storetest.Fixture, paused bool) {
			f.SetQueue(job.Default, job.QueueChange{Paused: job.Set(paused)})
		},
		"defaults": func(f *storetest.Fixture, paused bool) {
			f.SetTenantDefaults(job.TenantChange{Paused: job.Set(paused)})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
				ids := f.SubmitN(3)
				tickets := f.OfferSlots("w", 2)
				pause(f, true)
				f.SubmitOne()
				refused := f.SendSync(storetest.NewSync("w", 2, tickets...))
				storetest.Empty(t, "leases for the tickets", refused.Leases)
				storetest.Empty(t, "tickets from the sync", refused.Issued)
				storetest.Empty(t, "tickets from the dispatcher", f.DispatchAll())
				storetest.Empty(t, "leases over HTTP", f.LeaseUpTo(5))
				pause(f, false)
				storetest.DeepEqual(t, "tickets after it", f.DispatchAll()[0].Jobs, ids[:2])
			})
		})
	}
}

func TestCap_NewDefaultsReachEveryThrottledTenantButNotOneWithItsOwnValue(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.Redis(t))
	f.SetTenantDefaults(storetest.MaxRunning(0))
	f.SetTenant("t7", storetest.MaxRunning(0))
	for i := range 500 {
		f.SubmitOne(storetest.Tenant(fmt.Sprint("t", i)))
	}
	storetest.Empty(t, "leases", f.LeaseUpTo(1000))
	f.SetTenantDefaults(job.TenantChange{MaxRunning: job.Clear[int]()})
	f.SweepAll()
	f.LeaseAll()
	storetest.Equal(t, "counts", f.Counts(), job.Counts{Running: 499, Waiting: 1, Due: 1})
}

func TestMaxWaiting_RefusesSubmitsAndNeverARetry(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SetTenant(job.Default, job.TenantChange{MaxWaiting: job.Set(2)})
		f.SubmitOne()
		lease := f.LeaseOne()
		answers, err := f.Submit(f.Ctx, []store.Submission{storetest.Submission(), storetest.Submission(storetest.Priority(job.Low)), storetest.Submission(), storetest.Submission(storetest.Tenant("other"))})
		f.Must(err)
		for i, want := range []error{nil, nil, job.ErrTenantFull, nil} {
			storetest.ErrorIs(t, fmt.Sprint("submit ", i), answers[i].Err, want)
		}
		f.Report(storetest.ReportOf(lease, job.OutcomeFailed))
		storetest.Equal(t, "waiting", f.Counts().Waiting, 4)
	})
}

// startsWithin runs a worker, whose every request takes 3 ms, and returns when its jobs start.
func startsWithin(f *storetest.Fixture, length time.Duration) (starts []time.Duration) {
	began := f.Now
	var last storetest.Synced
	for f.Now.Sub(began) < length {
		sync := storetest.NewSync("w", 100, last.Issued...)
		sync.Backlog = last.Reply.Backlog
		last = f.SendSync(sync)
		for _, lease := range last.Reply.Leases {
			starts = append(starts, f.Now.Add(lease.StartIn).Sub(began))
		}
		last.Issued = append(last.Issued, f.DispatchAll()...)
		f.Advance(3 * time.Millisecond)
	}
	slices.Sort(starts)
	return slices.DeleteFunc(starts, func(start time.Duration) bool { return start > length })
}

func TestRate_IsReachedAndNeverPassed(t *testing.T) {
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
		t.Run(fmt.Sprintf("%s,shards=%d,burst=%d,rate=%v", c.of, c.shards, c.burst, c.rate), func(t *testing.T) {
			t.Parallel()
			f := storetest.NewSharded(t, testbed.Redis(t), c.shards)
			tenants := []string{"a", "b", "c", "d", "e", "f"}
			if c.of == "tenant" {
				tenants = tenants[:1]
				f.SetTenant("a", job.TenantChange{Rate: job.Set(c.rate), Burst: job.Set(c.burst)})
			} else {
				f.SetQueue(job.Default, job.QueueChange{Rate: job.Set(c.rate), Burst: job.Set(c.burst)})
			}
			for _, name := range tenants {
				f.SubmitN(400, storetest.Tenant(name))
				f.SubmitN(400, storetest.Tenant(name), storetest.Priority(job.Low))
			}
			starts := startsWithin(f, c.length)
			most := float64(c.burst) + c.rate*c.length.Seconds()
			storetest.AtLeast(t, "starts", float64(len(starts)), 0.95*most)
			storetest.Below(t, "the last start of the burst", starts[c.burst-1], 20*time.Millisecond)
			storetest.WithinRate(t, starts, c.rate, c.burst, 2*time.Microsecond)
		})
	}
}

func TestRate_RaisingASlowOneAppliesAtOnce(t *testing.T) {
	t.Parallel()
	for name, set := range map[string]func(*storetest.Fixture, float64){
		"tenant": func(f *storetest.Fixture, rate float64) {
			f.SetTenant(job.Default, job.TenantChange{Rate: job.Set(rate)})
		},
		"queue": func(f *storetest.Fixture, rate float64) {
			f.SetQueue(job.Default, job.QueueChange{Rate: job.Set(rate)})
		},
	} {
		for _, shards := range []int{1, 2} {
			t.Run(fmt.Sprintf("%s,shards=%d", name, shards), func(t *testing.T) {
				t.Parallel()
				f := storetest.NewSharded(t, testbed.AnyRedis(t), shards)
				set(f, 1.0/3600)
				f.SubmitN(3)
				storetest.Equal(t, "leases", len(f.LeaseUpTo(3)), 1)
				f.Advance(time.Minute)
				storetest.Empty(t, "leases a minute on", f.LeaseUpTo(3))
				set(f, 10)
				f.Advance(200 * time.Millisecond)
				f.LeaseOne()
			})
		}
	}
}

func TestRate_AThrottledQueueKeepsNoSlotsFromAnotherOverShards(t *testing.T) {
	t.Parallel()
	f := storetest.NewSharded(t, testbed.Redis(t), 16)
	f.SetQueue("slow", job.QueueChange{Rate: job.Set(0.01)})
	for i := range 64 {
		f.SubmitN(2, storetest.Queue("slow"), storetest.Tenant(fmt.Sprint(i)))
	}
	f.SubmitN(100)
	var last storetest.Synced
	for range 30 {
		sync := storetest.NewSync("w", 4+storetest.CountTickets(last.Issued), last.Issued...)
		sync.Queues = []string{job.Default, "slow"}
		sync.Backlog = last.Reply.Backlog
		last = f.SendSync(sync)
	}
	storetest.Equal(t, "running", f.Counts().Running, 100)
}
