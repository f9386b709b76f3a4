package store_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/codec"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// fillTo lowers maxmemory until the store sees about that fraction in use.
func fillTo(t *testing.T, f *storetest.Fixture, fraction float64) {
	t.Helper()
	testbed.Eventually(t, "the store to see the memory", func() bool {
		used := codec.ParseInt(f.Redis().InfoMap(f.Ctx, "memory").Item("Memory", "used_memory"), 0)
		f.Must(f.Redis().Do(f.Ctx, "config", "set", "maxmemory", int64(float64(used)/fraction)).Err())
		seen := f.Health().Memory
		return fraction-0.03 < seen && seen < fraction+0.03
	})
}

func TestMemory_NearMaxmemoryOldJobsGoEarlyAndThenSubmitsAreRefused(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.Redis(t))
	f.Must(f.Redis().Set(f.Ctx, "ballast", bytes.Repeat([]byte("x"), 32<<20), 0).Err()) // so that scripts and buffers count for little
	f.AddSchedules("s", 1, f.Now.Add(24*time.Hour))
	f.SubmitN(5)
	f.Succeed(f.LeaseOne())
	dead := f.LeaseOne()
	f.Report(storetest.PermanentFailure(dead, ""))
	f.Advance(time.Hour)
	f.Succeed(f.LeaseOne())

	fillTo(t, f, 0.75)
	f.SweepAll()
	storetest.Equal(t, "at 75%", f.Counts(), job.Counts{Waiting: 2, Due: 2, Succeeded: 2, Dead: 1})

	fillTo(t, f, 0.85)
	f.SweepAll()
	f.SubmitOne()
	storetest.Equal(t, "at 85%", f.Counts(), job.Counts{Waiting: 3, Due: 3, Succeeded: 1, Dead: 1})
	if health := f.Health(); !health.Filling() {
		t.Fatalf("at 85%%, %+v does not count as filling", health)
	}

	for _, fraction := range []float64{0.95, 1.2} {
		fillTo(t, f, fraction)
		storetest.ErrorIs(t, "a submit is refused", storetest.ErrorOf(f.TrySubmit()), job.ErrStoreFull)
		results := f.PutSchedules([]store.SchedulePut{{Schedule: store.Schedule{ScheduleName: store.ScheduleName{Tenant: job.Default, Name: "new"}}}})
		storetest.ErrorIs(t, "a new schedule is refused", results[0].Err, job.ErrStoreFull)
		f.Succeed(f.LeaseOne())
	}
	f.SetTenant("acme", storetest.MaxRunning(1))
	f.Must(f.Cancel(f.Ctx, dead.Job.ID, false))
	f.Must(f.Redis().ConfigSet(f.Ctx, "maxmemory", "0").Err()) // setting the clock is a write
	f.Advance(time.Hour)
	fillTo(t, f, 1.3)
	f.SweepAll()
	storetest.Equal(t, "past 100%", f.Counts(), job.Counts{Waiting: 1, Due: 1})

	fillTo(t, f, 0.5)
	f.SubmitOne()
}
