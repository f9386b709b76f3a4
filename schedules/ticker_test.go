package schedules_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/schedules"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type node struct {
	*schedules.Service
	store *store.Store
	t     *testing.T
}

func open(t *testing.T, url string) node {
	t.Helper()
	s, err := store.Open(t.Context(), store.Config{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return node{schedules.NewService(s), s, t}
}

func (n node) tick() node {
	var running sync.WaitGroup
	running.Go(func() {
		if err := schedules.Run(n.t.Context(), schedules.Config{Store: n.store, Logger: slog.New(slog.DiscardHandler)}); err != nil {
			n.t.Error(err)
		}
	})
	n.t.Cleanup(running.Wait)
	return n
}

func putOf(name, cron string) schedules.Put {
	return schedules.Put{Tenant: job.Default, Name: name, Plan: job.Plan{
		Rule: job.Rule{Cron: cron}, Missed: job.MissedAll, Overlap: job.OverlapAllow,
		Job: job.Template{Kind: "k", Payload: []byte("1"), Queue: job.Default, Priority: job.Normal, MaxAttempts: 1},
	}}
}

func (n node) put(puts ...schedules.Put) (stored []schedules.Stored) {
	for part := range slices.Chunk(puts, 1000) {
		results, err := n.Put(context.Background(), part)
		for _, result := range results {
			if result.Err != nil {
				err = result.Err
			}
		}
		if err != nil {
			n.t.Error(err)
		}
		stored = append(stored, results...)
	}
	return stored
}

// collect takes jobs until it has n or more.
func (n node) collect(count int) (jobs []job.Job) {
	n.t.Helper()
	for len(jobs) < count {
		leases, err := n.store.Lease(n.t.Context(), store.LeaseRequest{
			Worker: "w", Queues: []string{job.Default}, Count: 1000, Length: time.Hour, Wait: time.Minute,
		})
		if err != nil || len(leases) == 0 {
			n.t.Fatalf("got %d of %d jobs, and then %v", len(jobs), count, err)
		}
		for _, lease := range leases {
			jobs = append(jobs, lease.Job)
		}
	}
	return jobs
}

func wantEverySecond(t *testing.T, jobs []job.Job) {
	t.Helper()
	for i, j := range jobs {
		if want := jobs[0].ScheduledFor.Add(time.Duration(i) * time.Second); !j.ScheduledFor.Equal(want) || j.CreatedAt.Before(want) {
			t.Fatalf("job %d was made at %v for %v, want it for %v and no sooner", i, j.CreatedAt, j.ScheduledFor, want)
		}
	}
}

func TestThreeNodesMakeOneJobForEachOccasionThoughOneDiesMidBatch(t *testing.T) {
	t.Parallel()
	const count = 20_000
	url := testbed.Redis(t)
	first := open(t, url)
	// Storing them may take any time, so each is made overdue as of one instant instead of due at it.
	puts := make([]schedules.Put, count)
	names := make([]store.ScheduleName, count)
	for i := range puts {
		puts[i], names[i] = putOf(fmt.Sprint(i), "@every 1000h"), store.ScheduleName{Tenant: job.Default, Name: fmt.Sprint(i)}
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

	link := testbed.Proxy(t, url)
	doomed, fires, dying := open(t, link.URL), 0, make(chan struct{})
	link.DropReply(func(request []byte) bool { // some batches in, it is never heard from again
		if fires += bytes.Count(request, []byte("\x1f@")); fires < 300 { // each occasion's key
			return false
		}
		close(dying)
		return true
	})
	doomed.tick()
	<-dying
	doomed.store.Close()
	first.tick()
	open(t, url).tick()

	made := map[string]bool{}
	for _, j := range first.collect(count) {
		if made[j.Schedule] || !j.ScheduledFor.Equal(occasion) {
			t.Fatalf("schedule %s made a second job, or one for %v", j.Schedule, j.ScheduledFor)
		}
		made[j.Schedule] = true
	}
	if stats, err := first.store.Stats(t.Context()); err != nil || stats.Jobs != (job.Counts{Running: count}) {
		t.Errorf("got %+v, %v", stats.Jobs, err)
	}
}

func TestAScheduleThatTenReplicasKeepPuttingFiresOnceEachTime(t *testing.T) {
	t.Parallel()
	url := testbed.Redis(t)
	nodes := []node{open(t, url).tick(), open(t, url).tick(), open(t, url).tick()}
	ctx, stop := context.WithCancel(t.Context())
	created := make(chan struct{}, 100)
	var replicas sync.WaitGroup
	for i := range 10 {
		replicas.Go(func() {
			for began := time.Now(); ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
				put := putOf("tick", "* * * * * *")
				put.Plan.Job.Payload = fmt.Append(nil, int(time.Since(began)/(700*time.Millisecond))) // a new deploy
				if stored := nodes[i%3].put(put); len(stored) == 1 && stored[0].Created {
					created <- struct{}{}
				}
			}
		})
	}
	jobs := nodes[0].collect(4)
	stop()
	replicas.Wait()
	wantEverySecond(t, jobs)
	if len(created) != 1 {
		t.Errorf("it was created %d times", len(created))
	}
}

func TestTheNextJobHasAPayloadThatWasEditedJustBefore(t *testing.T) {
	t.Parallel()
	n := open(t, testbed.Redis(t)).tick()
	put := putOf("tick", "* * * * * *")
	next := n.put(put)[0].Schedule.NextRunAt
	time.Sleep(time.Until(next.Time) - 5*time.Millisecond)
	put.Plan.Job.Payload = []byte("2")
	next = n.put(put)[0].Schedule.NextRunAt // the first occasion that had not fired by then
	for {
		for _, j := range n.collect(1) {
			if j.ScheduledFor.Equal(next.Time) {
				if string(j.Payload) != "2" {
					t.Errorf("got the payload %s", j.Payload)
				}
				return
			}
		}
	}
}

func TestSchedulesFireAgainWhenRedisIsBack(t *testing.T) {
	t.Parallel()
	url := testbed.Redis(t)
	link := testbed.Proxy(t, url)
	open(t, link.URL).tick()
	n := open(t, url)
	n.put(putOf("tick", "* * * * * *"))
	jobs := n.collect(1)
	link.Cut()
	time.Sleep(5 * time.Second) // the outage: longer than a call goes on trying
	link.Mend()
	wantEverySecond(t, append(jobs, n.collect(7)...))
}
