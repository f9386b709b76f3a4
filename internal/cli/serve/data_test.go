//go:build unix

package serve_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

const format1 = "../../store/testdata/format1/"

// payloads records each acknowledged job's payload by its id.
type payloads struct{ sync.Map }

func (p *payloads) submit(f *fixture, payload string) error {
	id, err := f.post(`{"kind":"keep","payload":` + payload + `}`)
	if err == nil {
		p.Store(id, payload)
	}
	return err
}

func (p *payloads) wantAllIn(f *fixture) {
	f.t.Helper()
	c := f.client()
	for id, payload := range p.Range {
		if j, err := c.Get(f.t.Context(), id.(int64)); err != nil || string(j.Payload) != payload {
			f.t.Fatalf("job %d: got payload %s and error %v, want %s", id, j.Payload, err, payload)
		}
	}
}

func TestData_KeepsEveryAcknowledgedJobAfterAKill(t *testing.T) {
	t.Parallel()
	testbed.NeedRedis(t)
	data := filepath.Join(t.TempDir(), "my jobs")
	var acknowledged payloads
	var count atomic.Int64
	for round := range int64(3) {
		f := newFixture(t, data)
		var submitters sync.WaitGroup
		for submitter := range 8 {
			submitters.Go(func() {
				for i := 0; !f.hasExited(); i++ {
					if acknowledged.submit(f, fmt.Sprintf("[%d,%d,%d]", round, submitter, i)) == nil {
						count.Add(1)
					}
				}
			})
		}
		enough := count.Load() + 150
		testbed.Eventually(t, "a stream of submits", func() bool { return count.Load() >= enough })
		f.kill()
		submitters.Wait()
	}
	acknowledged.wantAllIn(newFixture(t, data))
}

func TestData_OfMiniredisIsSavedAndCarriedOver(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	var acknowledged payloads

	f := newFixture(t, data, withoutRedis)
	f.wantOutput(data, "miniredis", "a crash loses", "apt install redis-server")
	f.must(acknowledged.submit(f, `"saved in time"`))
	testbed.Eventually(t, "a save", func() bool {
		saved, _ := os.ReadFile(filepath.Join(data, "miniredis", "appendonly.aof"))
		return strings.Contains(string(saved), "saved in time")
	})
	f.kill()

	f = newFixture(t, data, withoutRedis)
	f.must(acknowledged.submit(f, `"saved at stop"`))
	f.pressCtrlC()
	f.wantExit(output.ExitOK)

	f = newFixture(t, data, withoutRedis)
	acknowledged.wantAllIn(f)
	f.kill()

	t.Run("to a real Redis", func(t *testing.T) {
		testbed.NeedRedis(t)
		f := newFixture(t, data)
		f.wantOutput("every change is synced")
		acknowledged.wantAllIn(f)
		f.pressCtrlC()
		f.wantExit(output.ExitOK)
		launch(t, data, withoutRedis).wantExit(output.ExitFailure, "the data of a real Redis")
	})
}

func TestData_InUseByAnotherNodeIsRefused(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	first := newFixture(t, data)
	launch(t, data).wantExit(output.ExitFailure, "another ninesharp is using it")
	_, err := first.post(`{"kind":"unharmed"}`)
	first.must(err)
}

func TestData_OfFormat1IsServed(t *testing.T) {
	t.Parallel()
	for name, env := range map[string][]string{"miniredis": {withoutRedis}, "redis": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "redis" {
				testbed.NeedRedis(t)
			}
			data := t.TempDir()
			if err := os.CopyFS(filepath.Join(data, "miniredis"), os.DirFS(format1)); err != nil {
				t.Fatal(err)
			}
			f := newFixture(t, data, env...)
			// The lease of the running job expired long ago, so the job comes back with what it had saved.
			testbed.Eventually(t, "the job that was running", func() bool {
				lease, ok, err := f.client().Lease(t.Context(), client.LeaseRequest{Worker: "w", Queues: []string{"running"}})
				return err == nil && ok && lease.Job.Attempts == 2 && string(lease.Job.Checkpoint) == `{"row":1.50}`
			})
		})
	}
}
