//go:build unix

package work_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/worker"
)

func TestKilledWorker_OnlyItsJobRunsTwice(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ids := f.submit("task", 6)
	victim := f.startWorker("--concurrency 1 --lease 3s --name victim", neverFinish)
	leased := f.awaitLeases(1)
	f.startWorker("--concurrency 1 --lease 3s", finishOnGo)
	f.startWorker("--concurrency 1 --lease 3s", finishOnGo)
	f.awaitLines("started", 2)
	victim.kill()
	f.letFinish()

	for _, id := range ids {
		if leased[id] == 0 {
			f.wantSuccess(id, 1)
			continue
		}
		j := f.wantSuccess(id, 2)
		if j.Worker == "victim" || !strings.Contains(j.Errors[0].Error, "lease expired") {
			t.Errorf("the victim's job was finished by %s, with errors %v", j.Worker, j.Errors)
		}
	}
}

func TestKilledWorker_JobsRunElsewhereWithinASecondOfExpiry(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ids := f.submit("task", 200)
	victim := f.startWorker("--concurrency 200 --lease 5s", neverFinish)
	leased := f.awaitLeases(200)

	conn, err := f.node.Connect()
	f.must(err)
	defer conn.Close()
	successor, err := worker.New(conn, worker.Concurrency(200))
	f.must(err)
	// No slot comes free until all 200 are running.
	var started atomic.Int64
	allStarted := make(chan struct{})
	successor.HandleDefault(func(ctx context.Context, _ *worker.Job[json.RawMessage]) error {
		if started.Add(1) == 200 {
			close(allStarted)
		}
		select {
		case <-allStarted:
		case <-ctx.Done():
		}
		return ctx.Err()
	})
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- successor.Run(ctx) }()
	defer func() {
		cancel()
		f.must(<-stopped)
	}()

	victim.kill()
	expiries := f.watchExpiries(leased)
	for _, id := range ids {
		j := f.wantSuccess(id, 2)
		if j.StartedAt.Before(expiries[id].earliest) || j.StartedAt.After(expiries[id].latest.Add(time.Second)) {
			t.Fatalf("job %d started again %v after its lease ended", id, j.StartedAt.Sub(expiries[id].latest))
		}
	}
}

// expiry bounds the instant at which a lease ends, which the API gives only as time left.
type expiry struct{ earliest, latest time.Time }

// watchExpiries reads the leases until they end, since a renewal may still be on its way.
func (f *fixture) watchExpiries(leases map[int64]int64) map[int64]expiry {
	f.t.Helper()
	expiries := map[int64]expiry{}
	// Faster polling of 200 leases would load the node whose promptness is being tested.
	poll := time.Tick(500 * time.Millisecond)
	for ; len(leases) > 0; <-poll {
		for id, number := range leases {
			asked := time.Now().Add(-2 * time.Millisecond) // the store keeps whole milliseconds
			lease, err := f.client.GetLease(f.t.Context(), number)
			if errors.Is(err, job.ErrNotFound) {
				delete(leases, id)
				continue
			}
			f.must(err)
			left := time.Duration(lease.ExpiresIn * float64(time.Second))
			expiries[id] = expiry{asked.Add(left), time.Now().Add(left)}
		}
	}
	return expiries
}

func TestKilledWorker_TakesItsCommandWithIt(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("needs a parent-death signal")
	}
	f := newFixture(t)
	path := filepath.Join(f.dir, "fifo")
	f.must(syscall.Mkfifo(path, 0o600))
	fifo, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	f.must(err)
	defer fifo.Close()
	f.submit("task", 1)
	victim := f.startWorker("", "exec >fifo; "+neverFinish)
	f.awaitLeases(1)
	victim.kill()
	f.must(fifo.SetDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(fifo); err != nil {
		t.Errorf("the command still holds its end of the FIFO: %v", err)
	}
}
