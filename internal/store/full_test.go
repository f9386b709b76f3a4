package store

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// fillTo lowers maxmemory until the store sees about that fraction in use.
func (f *fixture) fillTo(t *testing.T, fraction float64) {
	t.Helper()
	testbed.Eventually(t, "the store to see the memory", func() bool {
		used := parseInt(parseInfo(f.client.Info(f.ctx, "memory").Val())["used_memory"], 0)
		f.ok(f.client.Do(f.ctx, "config", "set", "maxmemory", int64(float64(used)/fraction)).Err())
		seen := f.Health().Memory
		return fraction-0.03 < seen && seen < fraction+0.03
	})
}

func TestNearMaxmemoryOldJobsGoEarlyAndThenSubmitsAreRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.Redis(t))
	f.ok(f.client.Set(f.ctx, "ballast", bytes.Repeat([]byte("x"), 32<<20), 0).Err()) // so that scripts and buffers count for little
	f.putSchedules("s", 1, f.now.Add(24*time.Hour))
	f.submit(5)
	f.succeed(f.leaseOne())
	dead := f.leaseOne()
	f.ok(f.finish(job.Report{Job: dead.Job.ID, Lease: dead.Number, Outcome: job.OutcomeFailed, Permanent: true}))
	f.advance(time.Hour)
	f.succeed(f.leaseOne())

	f.fillTo(t, 0.75)
	f.sweep()
	same(t, "at 75%", f.counts(), job.Counts{Waiting: 2, Due: 2, Succeeded: 2, Dead: 1})

	f.fillTo(t, 0.85)
	f.sweep()
	f.submit(1)
	same(t, "at 85%", f.counts(), job.Counts{Waiting: 3, Due: 3, Succeeded: 1, Dead: 1})
	same(t, "filling", f.Health().Filling(), true)

	for _, fraction := range []float64{0.95, 1.2} {
		f.fillTo(t, fraction)
		same(t, "a submit is refused", errors.Is(errorOf(f.offer()), job.ErrStoreFull), true)
		results := f.PutSchedules([]SchedulePut{{Schedule: Schedule{ScheduleName: ScheduleName{job.Default, "new"}}}})
		same(t, "a new schedule is refused", errors.Is(results[0].Err, job.ErrStoreFull), true)
		f.succeed(f.leaseOne())
	}
	f.setTenant("acme", capOf(1))
	f.ok(f.Cancel(f.ctx, dead.Job.ID, false))
	f.ok(f.client.ConfigSet(f.ctx, "maxmemory", "0").Err()) // setting the clock is a write
	f.advance(time.Hour)
	f.fillTo(t, 1.3)
	f.sweep()
	same(t, "past 100%", f.counts(), job.Counts{Waiting: 1, Due: 1})

	f.fillTo(t, 0.5)
	f.submit(1)
}

func TestAFullPrimaryStillConfirmsWhatDrainsAndLetsANodeStart(t *testing.T) {
	t.Parallel()
	primary, replicas := replicated(t)
	deploy(t, Config{URL: primary.URL}).insist(t)
	for _, server := range append(replicas[:], primary) {
		server.Do("config", "set", "maxmemory", 1)
	}
	d := deploy(t, Config{URL: primary.URL})
	same(t, "a submit is refused", errors.Is(errorOf(d.offer()), job.ErrStoreFull), true)
	d.succeed(d.leaseOne())
	same(t, "warnings", d.log.count("past 80%"), 1)
}
