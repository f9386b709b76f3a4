package check_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/check"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// populate stores jobs that between them use every kind of key.
func populate(f *storetest.Fixture) {
	f.SubmitN(3, storetest.Queue("done"))
	leases := f.LeaseAll("done")
	f.Succeed(leases[0])
	f.Report(storetest.PermanentFailure(leases[1], "boom"))

	f.SubmitN(2, storetest.Serial("one"))
	f.SubmitOne(storetest.Key("k"), storetest.ExpiresAfter(48*time.Hour))
	f.SubmitOne(storetest.RunAt(f.Now.Add(time.Hour)))
	f.SubmitOne(storetest.Tenant("later"), storetest.RunAt(f.Now.Add(time.Hour)))
	f.SetTenant("capped", storetest.MaxRunning(1))
	f.SubmitN(2, storetest.Tenant("capped"), storetest.Queue("capped"))
	f.LeaseOne("capped")
	f.OfferSlots("worker", 1)
}

func run(f *storetest.Fixture, repair bool) job.CheckReport {
	f.T.Helper()
	report, err := check.Run(f.Ctx, f.Store, repair)
	f.Must(err)
	return report
}

func deleteFamily(f *storetest.Fixture, family string) {
	f.T.Helper()
	deleted := 0
	for _, key := range f.DataKeys() {
		if strings.HasPrefix(key, f.Shards()[0].Prefix()+family) {
			f.Must(f.Redis().Del(f.Ctx, key).Err())
			deleted++
		}
	}
	storetest.Above(f.T, "keys deleted", deleted, 0)
}

// finishAll shows that nothing is stuck: every job that is left runs.
func finishAll(f *storetest.Fixture) {
	f.T.Helper()
	f.Advance(2 * time.Hour)
	f.SweepAll()
	f.SucceedAll(job.Default, "done", "capped")
	counts := f.Counts()
	storetest.Equal(f.T, "jobs that are waiting or running", counts.Waiting+counts.Running, 0)
	f.Audit()
}

func TestRepair_RebuildsAnyIndexFromTheJobs(t *testing.T) {
	t.Parallel()
	for _, family := range []string{
		layout.KeyLane, layout.KeyReady, layout.KeyOldest, layout.KeyTimers, layout.KeyRecounts, layout.KeyThrottled, layout.KeySerialQueue,
		layout.KeyExpiries, layout.KeyExpirations, layout.KeyPage, layout.KeyPageIndex, layout.KeyCauses, layout.KeyIndex, layout.KeyRowNames,
	} {
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			f := storetest.New(t, testbed.AnyRedis(t))
			populate(f)
			jobs, counts := f.ReadJobs(), f.Counts()
			deleteFamily(f, family)

			found := run(f, false)
			storetest.Above(t, "problems found", found.Problems, 0)
			storetest.Equal(t, "repairs that nobody asked for", found.Repaired, 0)
			repaired := run(f, true)
			storetest.Equal(t, "problems repaired", repaired.Repaired, repaired.Problems)
			f.Audit()
			storetest.DeepEqual(t, "jobs", f.ReadJobs(), jobs)
			storetest.Equal(t, "counts", f.Counts(), counts)
			repeat, err := f.TrySubmit(storetest.Key("k"))
			f.Must(err)
			storetest.Equal(t, "a repeated submit is a duplicate", repeat.Duplicate, true)
			finishAll(f)
		})
	}
}

func TestDamage_AShardWithoutItsRowsIsAnErrorAndCanBeRepaired(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		populate(f)
		ids, counts := slices.Sorted(maps.Keys(f.ReadJobs())), f.Counts()
		f.Must(f.Redis().Del(f.Ctx, storetest.RowsKey(f.Shards()[0])).Err())
		ctx, cancel := context.WithTimeout(f.Ctx, 300*time.Millisecond)
		defer cancel()
		storetest.ErrorIs(t, "counting", storetest.ErrorOf(f.Stats(ctx)), job.ErrUnavailable)

		storetest.Contains(t, "the finding", run(f, false).Findings[0].Problem, "rows are missing")
		f.Advance(time.Millisecond)
		run(f, true)
		f.Audit()
		storetest.Equal(t, "counts", f.Counts(), counts)
		storetest.Above(t, "the next id", f.SubmitOne(), ids[len(ids)-1])
		finishAll(f)
	})
}

func TestDamage_LostJobsAreNoticedAndNamed(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitOne()
		unseen := f.SubmitOne(storetest.Queue("other"))
		deleteFamily(f, layout.KeyRecords)
		storetest.Empty(t, "leases", f.LeaseUpTo(1))
		f.SweepAll()
		storetest.Contains(t, "warnings", fmt.Sprint(f.Health().Warnings), "run ninesharp check")

		storetest.Contains(t, "findings", fmt.Sprint(run(f, true).Findings), fmt.Sprintf("job %d has lost its record", unseen))
		f.Audit()
		f.SweepAll()
		storetest.Equal(t, "counts", f.Counts(), job.Counts{})
		storetest.Equal(t, "still warned of", strings.Contains(fmt.Sprint(f.Health().Warnings), "check"), false)
	})
}

func TestDamage_AKeyOfTheWrongTypeFailsASubmitBeforeItWrites(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		key := f.Shards()[0].Prefix() + layout.KeyLane + strings.Join([]string{job.Default, job.Default, "n"}, layout.Separator)
		f.Must(f.Redis().Set(f.Ctx, key, "junk", 0).Err())
		_, err := f.TrySubmit(storetest.Key("k"))
		storetest.Contains(t, "the error", fmt.Sprint(err), "has the wrong type")
		storetest.Contains(t, "the error", fmt.Sprint(err), "lua/lib/redis.lua:")
		storetest.DeepEqual(t, "keys", f.DataKeys(), []string{key})

		storetest.Equal(t, "repaired", run(f, true).Repaired, 1)
		answer, err := f.TrySubmit(storetest.Key("k"))
		f.Must(err)
		storetest.Equal(t, "the job that runs", f.LeaseOne().Job.ID, answer.ID)
	})
}

func TestCheck_FindsNothingInABusyStore(t *testing.T) {
	t.Parallel()
	f := storetest.NewOnRedisClock(t, store.Config{URL: testbed.Redis(t), Retention: 50 * time.Millisecond})
	f.SubmitN(2000, storetest.RunAt(time.Now().Add(time.Hour)))
	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	load.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			soon := time.Now().Add(time.Duration(i%3) * 5 * time.Millisecond)
			f.SubmitN(20, storetest.Tenant(fmt.Sprint("t", i%7)), storetest.RunAt(soon))
			leases := f.LeaseUpTo(25)
			f.OfferAndClaim("worker", 3)
			if len(leases) > 0 {
				f.Report(storetest.PermanentFailure(leases[0], "boom"))
				f.Succeed(leases[1:]...)
			}
			f.DispatchAll()
			f.SweepAll()
		}
	})
	for i := range 6 {
		storetest.Empty(t, "findings", run(f, i%2 == 1).Findings)
	}
	storetest.Above(t, "jobs that died meanwhile", f.Counts().Dead, 0)
}
