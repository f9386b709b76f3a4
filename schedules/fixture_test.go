package schedules_test

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/internal/testbed"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/schedules"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// fixture is one node's schedule service and store.
type fixture struct {
	*schedules.Service
	store *store.Store
	t     *testing.T
	log   *logFlag
}

// logFlag is a log that only notes that something was written.
type logFlag struct{ written atomic.Bool }

func (l *logFlag) Write(p []byte) (int, error) {
	l.written.Store(true)
	return len(p), nil
}

func newFixture(t *testing.T, url string) fixture {
	t.Helper()
	s, err := store.Open(t.Context(), store.Config{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return fixture{schedules.NewService(s), s, t, new(logFlag)}
}

func (f fixture) startTicker() fixture {
	var running sync.WaitGroup
	running.Go(func() {
		if err := schedules.Run(f.t.Context(), schedules.Config{Store: f.store, Logger: slog.New(slog.NewTextHandler(f.log, nil))}); err != nil {
			f.t.Error(err)
		}
	})
	f.t.Cleanup(running.Wait)
	return f
}

func putOf(name, cron string) schedules.Put {
	return schedules.Put{Tenant: job.Default, Name: name, Plan: job.Plan{
		Rule: job.Rule{Cron: cron}, Missed: job.MissedAll, Overlap: job.OverlapAllow,
		Job: job.Template{Kind: "k", Payload: []byte("1"), Queue: job.Default, Priority: job.Normal, MaxAttempts: 1},
	}}
}

func (f fixture) put(puts ...schedules.Put) (stored []schedules.PutResult) {
	for part := range slices.Chunk(puts, 1000) {
		results, err := f.Put(context.Background(), part)
		for _, result := range results {
			if result.Err != nil {
				err = result.Err
			}
		}
		if err != nil {
			f.t.Error(err)
		}
		stored = append(stored, results...)
	}
	return stored
}

// leaseJobs leases jobs until it has at least count.
func (f fixture) leaseJobs(count int) (jobs []job.Job) {
	f.t.Helper()
	for len(jobs) < count {
		leases, err := f.store.Lease(f.t.Context(), store.LeaseRequest{
			Worker: "w", Queues: []string{job.Default}, Count: 1000, Length: time.Hour, Wait: time.Minute,
		})
		if err != nil || len(leases) == 0 {
			f.t.Fatalf("got %d of %d jobs, and then %v", len(jobs), count, err)
		}
		for _, lease := range leases {
			jobs = append(jobs, lease.Job)
		}
	}
	return jobs
}
