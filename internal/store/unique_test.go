package store

import (
	"errors"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

func unique(onConflict job.OnConflict, payload string) func(*Submission) {
	return func(s *Submission) {
		s.Unique, s.Payload = job.Uniqueness{Key: "doc", OnConflict: onConflict}, []byte(payload)
	}
}

func TestRacingReplacesLeaveOneJobAndItsKeysGoWithIt(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		const racers = 1200 // more keys than one script forgets
		ids := make([]int64, racers)
		var race sync.WaitGroup
		for i := range ids {
			race.Go(func() {
				ids[i] = f.submit(1, unique(job.Replace, strconv.Itoa(i)), func(s *Submission) { s.Key = strconv.Itoa(i) })[0]
			})
		}
		race.Wait()
		for _, id := range ids {
			same(t, "job", id, ids[0])
		}
		same(t, "counts", f.counts(), job.Counts{Waiting: 1, Due: 1})
		f.audit()

		f.succeed(f.leaseOne())
		f.advance(DefaultRetention + time.Minute)
		f.sweep()
		same(t, "keys left", len(f.client.Keys(f.ctx, "*").Val()), 1) // the shard's own
	})
}

func TestReplaceIsADebounce(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		later := func(s *Submission) { s.Run.After, s.Expiry = time.Minute, &When{After: time.Second} }
		id := f.submit(1, unique(job.Replace, "1"), later)[0]
		f.advance(50 * time.Second)
		same(t, "replaced", f.submit(1, unique(job.Replace, "2"), later)[0], id)
		same(t, "kept", f.submit(1, unique(job.Keep, "3"))[0], id)
		f.advance(50 * time.Second)
		f.sweep()
		same(t, "leases at the first run time", len(f.lease(9)), 0)
		f.advance(10*time.Second + time.Millisecond)
		started := f.leaseOne().Job
		same(t, "payload", string(started.Payload), "2")
		same(t, "first run time", started.ScheduledFor, started.RunAt)
		same(t, "once it has started, a submit makes a new job", f.submit(1, unique(job.Keep, "4"))[0] != id, true)
	})
}

func TestReplaceVoidsATicketThatIsOut(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.submit(1, unique(job.Replace, "1"))
		issued := f.sync(syncOf("worker", 1)).Issued
		same(t, "tickets", countTickets(issued), 1)
		f.submit(1, unique(job.Replace, "2"), at(f.now.Add(time.Hour)))
		same(t, "leases", len(f.sync(syncOf("worker", 1, issued...)).Grants), 0)
	})
}

func TestAMergedRequestsKeyIsRecorded(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		keyed := func(s *Submission) { s.Key = "second" }
		id := f.submit(1, unique(job.Keep, "1"))[0]
		f.submit(1, unique(job.Keep, "2"), keyed)
		f.succeed(f.leaseOne())
		same(t, "a repeat, after the job ran", f.submit(1, unique(job.Keep, "2"), keyed)[0], id)
		answers, err := f.Submit(f.ctx, []Submission{submission(unique(job.Keep, "3"), keyed)})
		f.ok(err)
		same(t, "another payload conflicts", errors.Is(answers[0].Err, job.ErrKeyConflict), true)
	})
}

func TestUniqueKeysBelongToATenantAndAKind(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.submit(2, unique(job.Keep, "1"))
		f.submit(2, unique(job.Keep, "1"), tenant("acme"))
		f.submit(2, unique(job.Keep, "1"), func(s *Submission) { s.Kind = "other" })
		same(t, "jobs", f.counts().Waiting, 3)
	})
}
