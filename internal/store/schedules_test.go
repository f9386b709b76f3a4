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

func TestSchedules_TickersTakeDifferentBatchesAndAStalledOneMakesNothing(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.AddSchedules("s", 30, f.Now.Add(time.Second))
		storetest.Empty(t, "due early", f.TakeDue(10))
		f.Advance(time.Second)
		stalled, second, third := f.TakeDue(10), f.TakeDue(10), f.TakeDue(11)
		storetest.Equal(t, "made by the others", f.Fire(second)+f.Fire(third), 20)
		storetest.Equal(t, "made by a repeat", f.Fire(second), 0)
		f.Advance(time.Second)
		storetest.Equal(t, "made in its place", f.Fire(f.TakeDue(30)), 10)
		storetest.Equal(t, "made when it wakes", f.Fire(stalled), 0)
		storetest.Equal(t, "counts", f.Counts(), job.Counts{Waiting: 30, Due: 30})
		f.Audit()
	})
}

func TestSchedules_AScheduleThatChangesAfterATickerReadItFiresAsChanged(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.AddSchedules("s", 2, f.Now)
		read := f.TakeDue(2)
		edited := read[0]
		edited.Plan = []byte(`"new"`)
		storetest.Equal(t, "put", f.PutSchedules([]store.SchedulePut{{Schedule: edited, Queue: job.Default}})[0], store.PutResult{})
		stale := f.PutSchedules([]store.SchedulePut{{Schedule: read[0], Queue: job.Default}})[0]
		storetest.Equal(t, "put from the old reading", stale, store.PutResult{Stale: true})
		f.Must(f.DeleteSchedule(f.Ctx, read[1].ScheduleName))
		storetest.Equal(t, "made from the old reading", f.Fire(read), 0)
		again := f.TakeDue(2)
		storetest.Equal(t, "due at once", len(again), 1)
		storetest.Equal(t, "its plan", string(again[0].Plan), `"new"`)
	})
}

func TestSchedules_AnOccasionMakesOneJobEvenIfItsScheduleIsPutBack(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		for _, want := range []int{1, 0} {
			f.AddSchedules("s", 1, f.Now)
			due := f.TakeDue(1)
			storetest.Equal(t, "made", f.Fire(due), want)
			f.Must(f.DeleteSchedule(f.Ctx, due[0].ScheduleName))
		}
		j := f.LeaseOne().Job
		storetest.Equal(t, "schedule", j.Schedule, "s0000")
		storetest.Equal(t, "scheduled for", j.ScheduledFor.Time, f.Now)
		storetest.Equal(t, "key", j.Key, "")
	})
}

func TestSchedules_AScheduleThatMustNotOverlapSkipsWhileAnyOfItsJobsIsUnfinished(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.AddSchedules("s", 1, f.Now.Add(time.Minute))
		tick := func() int {
			f.Advance(time.Minute)
			return f.Fire(f.TakeDue(1), func(firing *store.Firing) { firing.Alone = true })
		}
		storetest.Equal(t, "at first", tick(), 1)
		storetest.Equal(t, "while it waits", tick(), 0)
		id := f.LeaseOne().Job.ID
		storetest.Equal(t, "while it runs", tick(), 0)
		f.Must(f.Cancel(f.Ctx, id, true))
		storetest.Equal(t, "when it is over", tick(), 1)
		f.Succeed(f.LeaseOne())
		_, err := f.Replay(f.Ctx, id)
		f.Must(err)
		storetest.Equal(t, "while an old one is replayed", tick(), 0)
		f.Succeed(f.LeaseOne())
		found, err := f.Schedules(f.Ctx, []store.ScheduleName{{Tenant: storetest.Tenants()[0], Name: "s0000"}})
		f.Must(err)
		storetest.Equal(t, "skipped", found[0].Skipped, 3)
		storetest.Empty(t, "counts left behind", f.OverlapKeys())
	})
}

func TestSchedules_ThoseCatchingUpWaitForThoseThatAreNot(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.AddSchedules("late", 20, f.Now.Add(-time.Hour))
		f.AddSchedules("prompt", 1, f.Now.Add(time.Second))
		f.Fire(f.TakeDue(20), func(firing *store.Firing) { firing.Behind = true })
		f.Advance(time.Second)
		due := f.TakeDue(5)
		storetest.Equal(t, "taken first", len(due), 1)
		storetest.Equal(t, "its name", due[0].Name, "prompt0000")
		storetest.Equal(t, "then", len(f.TakeDue(30)), 20)
	})
}

func TestSchedules_PagesMissNoneOverShards(t *testing.T) {
	t.Parallel()
	f := storetest.NewSharded(t, testbed.Redis(t), 4)
	f.AddSchedules("s", 3600, time.Time{})
	for filter, want := range map[store.ScheduleFilter]int{
		{Limit: 700}: 3600, {Tenant: "acme", Limit: 1000}: 1200, {Owner: "owner1", Limit: 1000}: 1800,
		{Tenant: "{a} b", Owner: "owner0", Limit: 77}: 600, {Tenant: "acm", Limit: 5}: 0, {Owner: "nobody", Limit: 5}: 0,
	} {
		what := fmt.Sprintf("%+v", filter)
		var rows []string
		for {
			page, next, err := f.ListSchedules(f.Ctx, filter)
			f.Must(err)
			storetest.AtMost(t, what+": size of a page", len(page), filter.Limit)
			for _, s := range page {
				rows = append(rows, s.Row())
			}
			if next == "" {
				break
			}
			filter.After = next
		}
		storetest.Equal(t, what+": schedules", len(rows), want)
		for i := 1; i < len(rows); i++ {
			storetest.Above(t, what+": the next schedule", rows[i], rows[i-1])
		}
	}
}

// BenchmarkTick fires 50 due schedules beside others that are not due. Its cost should not depend on their number.
func BenchmarkTick(b *testing.B) {
	for _, others := range []int{0, 100_000} {
		f := storetest.New(b, testbed.Redis(b))
		f.AddSchedules("other", others, f.Now.AddDate(10, 0, 0))
		f.AddSchedules("due", 50, f.Now)
		b.Run(fmt.Sprint("others=", others), func(b *testing.B) {
			for b.Loop() {
				storetest.Equal(b, "made", f.Fire(f.TakeDue(50)), 50)
				f.Advance(time.Minute)
			}
		})
	}
}
