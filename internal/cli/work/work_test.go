//go:build unix

package work_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	"github.com/ninesharp/ninesharp/internal/cli"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

// holdJob notes its job and lease, and does not finish.
const holdJob = `echo $NINESHARP_JOB_ID $NINESHARP_JOB_LEASE >>held; exec sleep 120`

func (s *worksite) awaitHeld(count int) (leases map[int64]int64) {
	s.t.Helper()
	leases = map[int64]int64{}
	for _, line := range s.awaitLines("held", count) {
		var id, lease int64
		_, err := fmt.Sscan(line, &id, &lease)
		s.must(err)
		leases[id] = lease
	}
	return leases
}

func TestOnlyTheKilledWorkersJobRunsTwice(t *testing.T) {
	t.Parallel()
	s := newWorksite(t)
	ids := s.submit("task", 6)
	victim := s.work("--concurrency 1 --lease 3s --name victim", holdJob)
	held := s.awaitHeld(1)
	twoSecondsIn := time.After(2 * time.Second)
	s.work("--concurrency 1 --lease 3s", "sleep 1")
	s.work("--concurrency 1 --lease 3s", "sleep 1")
	<-twoSecondsIn
	victim.kill()

	for _, id := range ids {
		if held[id] == 0 {
			s.wantSuccess(id, 1)
		} else if j := s.wantSuccess(id, 2); j.Worker == "victim" || !strings.Contains(j.Errors[0].Error, "lease expired") {
			t.Errorf("the victim's job was finished by %s, with errors %v", j.Worker, j.Errors)
		}
	}
}

func TestAKilledWorkersJobsRunElsewhereWithinASecondOfTheirLeasesEnd(t *testing.T) {
	t.Parallel()
	s := newWorksite(t)
	ids := s.submit("task", 200)
	victim := s.work("--concurrency 200 --lease 5s", holdJob)
	held := s.awaitHeld(200)

	conn, err := s.node.Connect()
	s.must(err)
	defer conn.Close()
	heir, err := worker.New(conn, worker.Concurrency(200))
	s.must(err)
	// No slot comes free until all 200 are running.
	var started atomic.Int64
	allStarted := make(chan struct{})
	heir.HandleDefault(func(ctx context.Context, _ *worker.Job[json.RawMessage]) error {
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
	go func() { stopped <- heir.Run(ctx) }()
	defer func() {
		cancel()
		s.must(<-stopped)
	}()

	victim.kill()
	ends := s.watchLeasesEnd(held)
	for _, id := range ids {
		j := s.wantSuccess(id, 2)
		if j.StartedAt.Before(ends[id].earliest) || j.StartedAt.After(ends[id].latest.Add(time.Second)) {
			t.Fatalf("job %d started again %v after its lease ended", id, j.StartedAt.Sub(ends[id].latest))
		}
	}
}

// leaseEnd brackets an instant that the store gives only as time left.
type leaseEnd struct{ earliest, latest time.Time }

// watchLeasesEnd reads the leases until they end, since a renewal may still be on its way.
func (s *worksite) watchLeasesEnd(leases map[int64]int64) map[int64]leaseEnd {
	s.t.Helper()
	ends := map[int64]leaseEnd{}
	for pace := time.Tick(500 * time.Millisecond); len(leases) > 0; <-pace {
		for id, number := range leases {
			asked := time.Now().Add(-2 * time.Millisecond) // the store keeps whole milliseconds
			lease, err := s.client.GetLease(s.t.Context(), number)
			if errors.Is(err, job.ErrNotFound) {
				delete(leases, id)
				continue
			}
			s.must(err)
			left := time.Duration(lease.ExpiresIn * float64(time.Second))
			ends[id] = leaseEnd{asked.Add(left), time.Now().Add(left)}
		}
	}
	return ends
}

func TestACommandDiesWithItsKilledWorker(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("needs a parent-death signal")
	}
	s := newWorksite(t)
	path := filepath.Join(s.dir, "fifo")
	s.must(syscall.Mkfifo(path, 0o600))
	fifo, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	s.must(err)
	defer fifo.Close()
	s.submit("task", 1)
	victim := s.work("", "exec >fifo; "+holdJob)
	s.awaitHeld(1)
	victim.kill()
	s.must(fifo.SetDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(fifo); err != nil {
		t.Errorf("the command still holds its end of the FIFO: %v", err)
	}
}

func TestASignalLetsRunningCommandsFinish(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			s := newWorksite(t)
			ids := s.submit("task", 3)
			p := s.work("--drain 1h", `echo >>started; until [ -e go ]; do sleep 0.05; done; cat`)
			s.awaitLines("started", 3)
			p.drain(signal)
			s.must(os.WriteFile(filepath.Join(s.dir, "go"), nil, 0o600))
			p.wantCleanExit()
			for _, id := range ids {
				if j := s.wantSuccess(id, 1); string(j.Result) != string(j.Payload) {
					t.Errorf("got result %s, want %s", j.Result, j.Payload)
				}
			}
		})
	}
}

func TestSIGTERMSpendsNoAttemptOnJobsThatAreReleased(t *testing.T) {
	t.Parallel()
	s := newWorksite(t)
	ids := s.submit("endless", 3)
	p := s.work("--drain 200ms", `if [ $NINESHARP_JOB_KIND = endless ]; then `+holdJob+`; fi; echo >>quick; sleep 0.05`)
	held := s.awaitHeld(3)
	// A backlog of quick jobs keeps tickets flowing through the other slots when the signal comes.
	ids = append(ids, s.submit("quick", 300)...)
	s.awaitLines("quick", 20)
	p.drain(syscall.SIGTERM)
	p.wantCleanExit()

	for _, id := range ids {
		j := s.get(id)
		released, finished := j.State == job.Waiting && j.Attempts == 0, j.State == job.Succeeded && j.Attempts == 1
		if len(j.Errors) > 0 || !released && (!finished || held[id] != 0) {
			t.Fatalf("%s job %d is %s after %d attempts; errors %v", j.Kind, id, j.State, j.Attempts, j.Errors)
		}
	}
	s.work("", "true")
	for _, id := range ids {
		s.wantSuccess(id, 1)
	}
}

func TestWorkPassesArgumentsAsTheyAreAndKeepsPayloadsOutOfItsLog(t *testing.T) {
	t.Parallel()
	s := newWorksite(t)
	j, err := s.client.Submit(t.Context(), job.Define[string]("task").New("hunter2", job.Queue("images")))
	s.must(err)
	ctx, cancel := context.WithCancel(t.Context())
	log, err := os.Create(filepath.Join(s.dir, "log"))
	s.must(err)
	defer log.Close()
	status := make(chan int, 1)
	go func() {
		status <- cli.Run(ctx, []string{
			"work", "--nats", s.node.NATSURL, "--queue", "mail, images", "--name", "w 1", "--",
			"sh", "-c", `cat >&2; printf '%s|' "$@"`, "sh", "--help", "a,b", "--", "", "$HOME",
		}, &output.Console{Stdout: log, Stderr: log})
	}()
	j = s.wantSuccess(j.ID, 1)
	cancel()
	if got := <-status; got != output.ExitOK || j.Worker != "w 1" || string(j.Result) != `"--help|a,b|--||$HOME|"` {
		t.Errorf("got status %d, worker %q and result %s", got, j.Worker, j.Result)
	}
	if said, _ := os.ReadFile(log.Name()); !strings.Contains(string(said), fmt.Sprint(j.ID)) || strings.Contains(string(said), "hunter2") {
		t.Errorf("want the job's id and not its payload in:\n%s", said)
	}
}

func TestWorkRefusesAtTheStartWhatCannotWork(t *testing.T) {
	t.Parallel()
	server := testbed.NATS(t)
	web := strings.Replace(server, "nats://", "http://", 1)
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"", output.ExitUsage, "<command>"},
		{"-- no-such-program", output.ExitUsage, `cannot run "no-such-program"`},
		{"--url " + web + " -- true", output.ExitUsage, "not both"},
		{"--url u:hunter2@" + strings.TrimPrefix(web, "http://"), output.ExitUsage, "http:// or https://"},
		{"--url " + web + " --secret hunter22", output.ExitUsage, "whsec_"},
		{"--url " + web + " --secret whsec_hunter2!", output.ExitUsage, "base64"},
		{"--secret whsec_hunter22 -- true", output.ExitUsage, "goes with --url"},
		{"--lease 30 -- true", output.ExitUsage, "--lease"},
		{"--lease 10ms -- true", output.ExitUsage, "1s to 12h"},
		{"--concurrency 0 -- true", output.ExitUsage, "concurrency"},
		{"--queue a/b -- true", output.ExitUsage, "queue"},
		{"--namespace a.b -- true", output.ExitUsage, "namespace"},
		{"--nats-creds no-such-file -- true", output.ExitFailure, "--nats-creds"},
		{"--nats " + strings.Replace(server, "//", "//u:hunter2/x@", 1) + " -- true", output.ExitUsage, "--nats"},
	} {
		printed, err := os.Create(filepath.Join(t.TempDir(), "output"))
		if err != nil {
			t.Fatal(err)
		}
		status := cli.Run(t.Context(), strings.Fields("work --nats "+server+" "+c.args), &output.Console{Stdout: printed, Stderr: printed})
		printed.Close()
		said, _ := os.ReadFile(printed.Name())
		if status != c.status || !strings.Contains(string(said), c.says) || strings.Contains(string(said), "hunter2") {
			t.Errorf("work %s: got status %d, want %d, %q and no password in:\n%s", c.args, status, c.status, c.says, said)
		}
	}
}

func TestALongCommandGoesOnWhereItWasAfterADeployAndAfterACrash(t *testing.T) {
	t.Parallel()
	s := newWorksite(t)
	id := s.submit("task", 1)[0]
	const script = `f=$NINESHARP_JOB_CHECKPOINT_FILE; n=$(cat "$f" 2>/dev/null || echo 0)
		case $n in
		0) trap 'echo 1 >"$f"; exit' TERM; echo >>started; sleep 120 & wait ;;
		1) echo 50% >"$NINESHARP_JOB_PROGRESS_FILE"; echo 2 >"$f.new"; mv "$f.new" "$f"; exec sleep 120 ;;
		*) echo $n ;;
		esac`
	deployed := s.work("--drain 0", script)
	s.awaitLines("started", 1)
	deployed.drain(syscall.SIGTERM)
	deployed.wantCleanExit()

	crashed := s.work("--lease 3s", script)
	testbed.Eventually(t, "a checkpoint and progress while it runs", func() bool {
		j := s.get(id)
		return string(j.Checkpoint) == "2" && j.Progress != nil && *j.Progress == 0.5
	})
	crashed.kill()

	s.work("", script)
	if j := s.wantSuccess(id, 2); string(j.Result) != "2" {
		t.Errorf("the last attempt began at %s, want 2", j.Result)
	}
}
