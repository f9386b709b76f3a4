package store_test

import (
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
)

func replacing(s *store.Submission) { s.Unique = job.Uniqueness{Key: "u", OnConflict: job.Replace} }

func TestExpiry_ARunTimePastAFixedOneIsRefused(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		inAnHour := f.Now.Add(time.Hour)
		expires := func(s *store.Submission) { s.Expiry = &store.When{At: inAnHour} }
		tooLate := storetest.RunAt(inAnHour.Add(time.Millisecond))
		id := f.SubmitOne(expires, replacing, storetest.Key("k"))
		for what, err := range map[string]error{
			"a submit":  storetest.ErrorOf(f.TrySubmit(expires, tooLate)),
			"a replace": storetest.ErrorOf(f.TrySubmit(replacing, tooLate)),
			"an edit":   storetest.ErrorOf(f.Edit(f.Ctx, id, store.Edit{Run: &store.When{After: 2 * time.Hour}})),
		} {
			storetest.ErrorIs(t, what, err, job.ErrInvalid)
			storetest.Contains(t, what, err.Error(), "expires_at")
		}
		storetest.Equal(t, "the run time", f.Job(id).RunAt.Time, f.Now)

		f.Advance(2 * time.Hour)
		storetest.Equal(t, "a late repeat", f.SubmitOne(expires, replacing, storetest.Key("k")), id)
	})
}

func TestExpiry_AWaitMovesWithTheRunTime(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		id := f.SubmitOne(storetest.ExpiresAfter(time.Minute), replacing)
		f.SubmitOne(replacing, storetest.RunAt(f.Now.Add(time.Hour)))
		storetest.Equal(t, "the expiry after a replace", f.Job(id).ExpiresAt.Sub(f.Now), time.Hour+time.Minute)
		for _, delay := range []time.Duration{2 * time.Hour, 3 * time.Hour} {
			runAt := f.Now.Add(delay)
			edited, err := f.Edit(f.Ctx, id, store.Edit{Run: &store.When{At: runAt}})
			f.Must(err)
			storetest.Equal(t, "the expiry after an edit", edited.ExpiresAt.Sub(runAt), time.Minute)
		}
		f.Audit()
	})
}

func TestUnique_ADueJobThatIsReplacedKeepsItsPlace(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		id := f.SubmitOne(replacing)
		f.Advance(time.Second)
		f.SubmitN(3)
		f.Advance(time.Second)
		f.SubmitOne(replacing, storetest.Payload("2"))
		first := f.LeaseOne().Job
		storetest.Equal(t, "the first job", first.ID, id)
		storetest.Equal(t, "its payload", string(first.Payload), "2")
	})
}
