package schedules_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/schedules"
)

func wantEverySecond(t *testing.T, jobs []job.Job) {
	t.Helper()
	for i, j := range jobs {
		if want := jobs[0].ScheduledFor.Add(time.Duration(i) * time.Second); !j.ScheduledFor.Equal(want) || j.CreatedAt.Before(want) {
			t.Fatalf("job %d was made at %v for %v, want it for %v and no sooner", i, j.CreatedAt, j.ScheduledFor, want)
		}
	}
}

func TestTicker_ThreeNodesMakeOneJobPerOccasionThoughOneDies(t *testing.T) {
	t.Parallel()
	const count = 20_000
	url := testbed.Redis(t)
	first := newFixture(t, url)
	// Storing them may take any time, so each is made overdue as of one instant instead of due at it.
	puts := make([]schedules.Put, count)
	names := make([]store.ScheduleName, count)
	for i := range puts {
		puts[i] = putOf(fmt.Sprint(i), "@every 1000h")
		names[i] = store.ScheduleName{Tenant: job.Default, Name: fmt.Sprint(i)}
	}
	first.put(puts...)
	occasion := time.Now().Truncate(time.Second)
	for part := range slices.Chunk(names, 1000) {
		found, err := first.store.Schedules(t.Context(), part)
		if err != nil {
			t.Fatal(err)
		}
		moved := make([]store.SchedulePut, len(found))
		for i, s := range found {
			s.Next, s.CreatedAt = occasion, occasion
			moved[i] = store.SchedulePut{Schedule: s, Queue: job.Default}
		}
		first.store.PutSchedules(moved)
	}

	proxy := testbed.Proxy(t, url)
	doomed := newFixture(t, proxy.URL)
	dying := make(chan struct{})
	fires := 0
	proxy.DropReply(func(request []byte) bool { // some batches in, it is never heard from again
		fires += bytes.Count(request, []byte(job.Default+layout.Separator+job.Default)) // each new job's lane
		if fires < 300 {
			return false
		}
		close(dying)
		return true
	})
	doomed.startTicker()
	<-dying
	doomed.store.Close()
	first.startTicker()
	newFixture(t, url).startTicker()

	made := map[string]bool{}
	for _, j := range first.leaseJobs(count) {
		if made[j.Schedule] || !j.ScheduledFor.Equal(occasion) {
			t.Fatalf("schedule %s made a second job, or one for %v", j.Schedule, j.ScheduledFor)
		}
		made[j.Schedule] = true
	}
	if stats, err := first.store.Stats(t.Context()); err != nil || stats.Jobs != (job.Counts{Running: count}) {
		t.Errorf("got %+v, %v", stats.Jobs, err)
	}
}

func TestTicker_FiresOnceEachTimeWhileReplicasKeepPutting(t *testing.T) {
	t.Parallel()
	url := testbed.Redis(t)
	nodes := []fixture{newFixture(t, url).startTicker(), newFixture(t, url).startTicker(), newFixture(t, url).startTicker()}
	ctx, stop := context.WithCancel(t.Context())
	created := make(chan struct{}, 100)
	var replicas sync.WaitGroup
	for i := range 10 {
		replicas.Go(func() {
			began := time.Now()
			for range time.Tick(10 * time.Millisecond) { // the rate of the load
				if ctx.Err() != nil {
					return
				}
				put := putOf("tick", "* * * * * *")
				put.Plan.Job.Payload = fmt.Append(nil, int(time.Since(began)/(700*time.Millisecond))) // a new deploy
				if stored := nodes[i%3].put(put); len(stored) == 1 && stored[0].Created {
					created <- struct{}{}
				}
			}
		})
	}
	jobs := nodes[0].leaseJobs(4)
	stop()
	replicas.Wait()
	wantEverySecond(t, jobs)
	if len(created) != 1 {
		t.Errorf("it was created %d times", len(created))
	}
}

func TestTicker_UsesAPayloadEditedJustBefore(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.Redis(t)).startTicker()
	put := putOf("tick", "* * * * * *")
	next := f.put(put)[0].Schedule.NextRunAt
	// The edits go on right up to the occasion. The last returns the first occasion that had not fired by then.
	for edit, due := 2, next.Time; edit == 2 || time.Now().Before(due); edit++ {
		put.Plan.Job.Payload = fmt.Append(nil, edit)
		next = f.put(put)[0].Schedule.NextRunAt
	}
	for {
		for _, j := range f.leaseJobs(1) {
			if j.ScheduledFor.Equal(next.Time) {
				if want := put.Plan.Job.Payload; !bytes.Equal(j.Payload, want) {
					t.Errorf("got the payload %s, want %s", j.Payload, want)
				}
				return
			}
		}
	}
}

func TestTicker_CatchesUpWhenRedisIsBack(t *testing.T) {
	t.Parallel()
	url := testbed.Redis(t)
	proxy := testbed.Proxy(t, url)
	ticking := newFixture(t, proxy.URL).startTicker()
	f := newFixture(t, url)
	f.put(putOf("tick", "* * * * * *"))
	jobs := f.leaseJobs(1)
	proxy.Cut()
	testbed.Eventually(t, "the ticker to log the outage", ticking.log.written.Load)
	proxy.Mend()
	wantEverySecond(t, append(jobs, f.leaseJobs(7)...))
}
