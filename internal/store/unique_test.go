package store_test

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
)

func unique(onConflict job.OnConflict, payload string) storetest.Option {
	return func(s *store.Submission) {
		s.Unique = job.Uniqueness{Key: "doc", OnConflict: onConflict}
		s.Payload = []byte(payload)
	}
}

func TestUnique_RacingReplacesLeaveOneJobAndItsKeysGoWithIt(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		const racers = 1200 // more keys than one script forgets
		ids := make([]int64, racers)
		var race sync.WaitGroup
		for i := range ids {
			race.Go(func() {
				ids[i] = f.SubmitOne(unique(job.Replace, strconv.Itoa(i)), storetest.Key(strconv.Itoa(i)))
			})
		}
		race.Wait()
		for _, id := range ids {
			storetest.Equal(t, "job", id, ids[0])
		}
		storetest.Equal(t, "counts", f.Counts(), job.Counts{Waiting: 1, Due: 1})
		f.Audit()

		f.Succeed(f.LeaseOne())
		f.Advance(store.DefaultRetention + time.Minute)
		f.SweepAll()
		storetest.Empty(t, "keys left", f.DataKeys())
	})
}

func TestUnique_ReplaceIsADebounce(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		later := func(s *store.Submission) {
			s.Run.After = time.Minute
			s.Expiry = &store.When{After: time.Second}
		}
		id := f.SubmitOne(unique(job.Replace, "1"), later)
		f.Advance(50 * time.Second)
		storetest.Equal(t, "replaced", f.SubmitOne(unique(job.Replace, "2"), later), id)
		storetest.Equal(t, "kept", f.SubmitOne(unique(job.Keep, "3")), id)
		f.Advance(50 * time.Second)
		f.SweepAll()
		storetest.Empty(t, "leases at the first run time", f.LeaseUpTo(9))
		f.Advance(10*time.Second + time.Millisecond)
		started := f.LeaseOne().Job
		storetest.Equal(t, "payload", string(started.Payload), "2")
		storetest.Equal(t, "first run time", started.ScheduledFor, started.RunAt)
		storetest.NotEqual(t, "the job of a submit once the first has started", f.SubmitOne(unique(job.Keep, "4")), id)
	})
}

func TestUnique_ReplaceInvalidatesATicketThatIsOut(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitOne(unique(job.Replace, "1"))
		issued := f.OfferSlots("worker", 1)
		storetest.Equal(t, "tickets", storetest.CountTickets(issued), 1)
		f.SubmitOne(unique(job.Replace, "2"), storetest.RunAt(f.Now.Add(time.Hour)))
		storetest.Empty(t, "leases", f.Claim("worker", 1, issued...))
	})
}

func TestUnique_AMergedRequestsKeyIsRecorded(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		keyed := storetest.Key("second")
		id := f.SubmitOne(unique(job.Keep, "1"))
		f.SubmitOne(unique(job.Keep, "2"), keyed)
		f.Succeed(f.LeaseOne())
		storetest.Equal(t, "a repeat, after the job ran", f.SubmitOne(unique(job.Keep, "2"), keyed), id)
		answers, err := f.Submit(f.Ctx, []store.Submission{storetest.Submission(unique(job.Keep, "3"), keyed)})
		f.Must(err)
		storetest.ErrorIs(t, "another payload conflicts", answers[0].Err, job.ErrKeyConflict)
	})
}

func TestUnique_KeysBelongToATenantAndAKind(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitN(2, unique(job.Keep, "1"))
		f.SubmitN(2, unique(job.Keep, "1"), storetest.Tenant("acme"))
		f.SubmitN(2, unique(job.Keep, "1"), storetest.Kind("other"))
		storetest.Equal(t, "jobs", f.Counts().Waiting, 3)
	})
}
