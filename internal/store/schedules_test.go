package store

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// putSchedules stores n schedules, spread over three tenants and two owners.
func (f *fixture) putSchedules(prefix string, n int, next time.Time) {
	puts := make([]SchedulePut, n)
	for i := range puts {
		name := ScheduleName{someTenants[i%3], fmt.Sprintf("%s%04d", prefix, i)}
		puts[i] = SchedulePut{Schedule{ScheduleName: name, Plan: []byte("{}"), Next: next, CreatedAt: f.now}, fmt.Sprint("owner", i%2), job.Default}
	}
	for part := range slices.Chunk(puts, 5000) {
		for _, result := range f.PutSchedules(part) {
			same(f.t, "put", result, PutResult{})
		}
	}
}

func (f *fixture) take(limit int) []Schedule {
	due, _, err := f.shards[0].TakeDue(f.ctx, limit)
	f.ok(err)
	return due
}

// fire makes a job of each schedule's occasion, moves it on by a minute, and returns how many it made.
func (f *fixture) fire(due []Schedule, change func(*Firing)) int {
	firings := make([]Firing, len(due))
	for i, s := range due {
		j := submission(tenant(s.Tenant), at(s.Next))
		j.Schedule, j.Occasion = s.Name, s.Next
		firings[i] = Firing{ScheduleName: s.ScheduleName, Version: s.Version, Jobs: []Submission{j}, Next: s.Next.Add(time.Minute)}
		if change != nil {
			change(&firings[i])
		}
	}
	made, err := f.shards[0].Fire(f.ctx, firings)
	f.ok(err)
	return made
}

func TestTickersTakeDifferentBatchesAndAStalledOneMakesNothing(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.putSchedules("s", 30, f.now.Add(time.Second))
		same(t, "due early", len(f.take(10)), 0)
		f.advance(time.Second)
		stalled, second, third := f.take(10), f.take(10), f.take(11)
		same(t, "made by the others", f.fire(second, nil)+f.fire(third, nil), 20)
		same(t, "made by a repeat", f.fire(second, nil), 0)
		f.advance(time.Second)
		same(t, "made in its place", f.fire(f.take(30), nil), 10)
		same(t, "made when it wakes", f.fire(stalled, nil), 0)
		same(t, "counts", f.counts(), job.Counts{Waiting: 30, Due: 30})
		f.audit()
	})
}

func TestAScheduleThatChangesAfterATickerReadItFiresAsChanged(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.putSchedules("s", 2, f.now)
		read := f.take(2)
		edited := read[0]
		edited.Plan = []byte(`"new"`)
		same(t, "put", f.PutSchedules([]SchedulePut{{Schedule: edited, Queue: job.Default}})[0], PutResult{})
		same(t, "put from the old reading", f.PutSchedules([]SchedulePut{{Schedule: read[0], Queue: job.Default}})[0].Stale, true)
		f.ok(f.DeleteSchedule(f.ctx, read[1].ScheduleName))
		same(t, "made from the old reading", f.fire(read, nil), 0)
		again := f.take(2)
		same(t, "due at once", fmt.Sprint(len(again), string(again[0].Plan)), `1"new"`)
	})
}

func TestAnOccasionMakesOneJobEvenIfItsScheduleIsPutBack(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.setTenant(someTenants[0], job.TenantChange{MaxWaiting: job.Set(0)}) // which never refuses a schedule
		for _, want := range []int{1, 0} {
			f.putSchedules("s", 1, f.now)
			due := f.take(1)
			same(t, "made", f.fire(due, nil), want)
			f.ok(f.DeleteSchedule(f.ctx, due[0].ScheduleName))
		}
		j := f.leaseOne().Job
		same(t, "the job", fmt.Sprint(j.Schedule, j.ScheduledFor.Equal(f.now), j.Key), "s0000true")
	})
}

func TestAScheduleThatMustNotOverlapSkipsWhileAnyOfItsJobsIsUnfinished(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.putSchedules("s", 1, f.now.Add(time.Minute))
		tick := func() int {
			f.advance(time.Minute)
			return f.fire(f.take(1), func(firing *Firing) { firing.Alone = true })
		}
		same(t, "at first", tick(), 1)
		same(t, "while it waits", tick(), 0)
		id := f.leaseOne().Job.ID
		same(t, "while it runs", tick(), 0)
		f.ok(f.Cancel(f.ctx, id, true))
		same(t, "when it is over", tick(), 1)
		f.succeed(f.leaseOne())
		_, err := f.Replay(f.ctx, id)
		f.ok(err)
		same(t, "while an old one is replayed", tick(), 0)
		f.succeed(f.leaseOne())
		found, err := f.Schedules(f.ctx, []ScheduleName{{someTenants[0], "s0000"}})
		f.ok(err)
		same(t, "skipped", found[0].Skipped, 3)
		same(t, "counts left behind", f.client.Exists(f.ctx, f.shards[0].prefix+"unfinished").Val(), 0)
	})
}

func TestSchedulesThatAreCatchingUpWaitForThoseThatAreNot(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.putSchedules("late", 20, f.now.Add(-time.Hour))
		f.putSchedules("prompt", 1, f.now.Add(time.Second))
		f.fire(f.take(20), func(firing *Firing) { firing.Behind = true })
		f.advance(time.Second)
		due := f.take(5)
		same(t, "first", fmt.Sprint(len(due), due[0].Name), "1prompt0000")
		same(t, "then", len(f.take(30)), 20)
	})
}

func TestPagesOfSchedulesMissNoneOverShards(t *testing.T) {
	t.Parallel()
	f := openFixture(t, testbed.Redis(t), 4)
	defer f.Close()
	f.putSchedules("s", 3600, time.Time{})
	for filter, want := range map[ScheduleFilter]int{
		{Limit: 700}: 3600, {Tenant: "acme", Limit: 1000}: 1200, {Owner: "owner1", Limit: 1000}: 1800,
		{Tenant: "{a} b", Owner: "owner0", Limit: 77}: 600, {Tenant: "acm", Limit: 5}: 0, {Owner: "nobody", Limit: 5}: 0,
	} {
		var rows []string
		for more := true; more; more = filter.After != "" {
			var page []Schedule
			var err error
			page, filter.After, err = f.ListSchedules(f.ctx, filter)
			f.ok(err)
			same(t, "within the limit", len(page) <= filter.Limit, true)
			for _, s := range page {
				rows = append(rows, s.row())
			}
		}
		same(t, fmt.Sprint(filter), fmt.Sprint(slices.IsSorted(rows), len(rows), len(slices.Compact(rows))), fmt.Sprint(true, want, want))
	}
}

// BenchmarkTick fires 50 due schedules beside others that are not due. Its cost should not depend on their number.
func BenchmarkTick(b *testing.B) {
	for _, others := range []int{0, 100_000} {
		f := openFixture(b, testbed.Redis(b), 1)
		defer f.Close()
		f.putSchedules("other", others, f.now.AddDate(10, 0, 0))
		f.putSchedules("due", 50, f.now)
		b.Run(fmt.Sprint("others=", others), func(b *testing.B) {
			for b.Loop() {
				same(b, "made", f.fire(f.take(50), nil), 50)
				f.advance(time.Minute)
			}
		})
	}
}
