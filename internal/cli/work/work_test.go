//go:build unix

package work_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestDrain_LetsRunningCommandsFinish(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			ids := f.submit("task", 3)
			p := f.startWorker("--drain 1h", finishOnGo)
			f.awaitLines("started", 3)
			p.drain(signal)
			f.letFinish()
			p.wantCleanExit()
			for _, id := range ids {
				if j := f.wantSuccess(id, 1); string(j.Result) != string(j.Payload) {
					t.Errorf("got result %s, want %s", j.Result, j.Payload)
				}
			}
		})
	}
}

func TestDrain_SpendsNoAttemptOnReleasedJobs(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ids := f.submit("endless", 3)
	p := f.startWorker("--drain 200ms", `if [ $NINESHARP_JOB_KIND = endless ]; then `+neverFinish+`; fi; echo >>quick; sleep 0.05`)
	leased := f.awaitLeases(3)
	// A backlog of quick jobs keeps tickets flowing through the other slots when the signal comes.
	ids = append(ids, f.submit("quick", 300)...)
	f.awaitLines("quick", 20)
	p.drain(syscall.SIGTERM)
	p.wantCleanExit()

	for _, id := range ids {
		j := f.get(id)
		released := j.State == job.Waiting && j.Attempts == 0
		finishedQuickJob := j.State == job.Succeeded && j.Attempts == 1 && leased[id] == 0
		asExpected := released || finishedQuickJob
		if !asExpected || len(j.Errors) > 0 {
			t.Fatalf("%s job %d is %s after %d attempts; errors %v", j.Kind, id, j.State, j.Attempts, j.Errors)
		}
	}
	f.startWorker("", "true")
	for _, id := range ids {
		f.wantSuccess(id, 1)
	}
}

func TestWork_PassesArgumentsAsTheyAreAndLogsNoPayload(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	j, err := f.client.Submit(t.Context(), job.Define[string]("task").New("hunter2", job.Queue("images")))
	f.must(err)
	ctx, cancel := context.WithCancel(t.Context())
	log, err := os.Create(filepath.Join(f.dir, "log"))
	f.must(err)
	defer log.Close()
	status := make(chan int, 1)
	go func() {
		status <- cli.Run(ctx, []string{
			"work", "--nats", f.node.NATSURL, "--queue", "mail, images", "--name", "w 1", "--",
			"sh", "-c", `cat >&2; printf '%s|' "$@"`, "sh", "--help", "a,b", "--", "", "$HOME",
		}, &output.Console{Stdout: log, Stderr: log})
	}()
	j = f.wantSuccess(j.ID, 1)
	cancel()
	if got := <-status; got != output.ExitOK || j.Worker != "w 1" || string(j.Result) != `"--help|a,b|--||$HOME|"` {
		t.Errorf("got status %d, worker %q and result %s", got, j.Worker, j.Result)
	}
	if said, _ := os.ReadFile(log.Name()); !strings.Contains(string(said), fmt.Sprint(j.ID)) || strings.Contains(string(said), "hunter2") {
		t.Errorf("want the job's id and not its payload in:\n%s", said)
	}
}

func TestWork_RefusesBadFlagsAtTheStart(t *testing.T) {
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

func TestCheckpoint_ResumesACommandAfterADeployAndACrash(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	id := f.submit("task", 1)[0]
	const script = `f=$NINESHARP_JOB_CHECKPOINT_FILE; n=$(cat "$f" 2>/dev/null || echo 0)
		case $n in
		0) trap 'echo 1 >"$f"; exit' TERM; echo >>started; sleep 120 & wait ;;
		1) echo 50% >"$NINESHARP_JOB_PROGRESS_FILE"; echo 2 >"$f.new"; mv "$f.new" "$f"; exec sleep 120 ;;
		*) echo $n ;;
		esac`
	deployed := f.startWorker("--drain 0", script)
	f.awaitLines("started", 1)
	deployed.drain(syscall.SIGTERM)
	deployed.wantCleanExit()

	crashed := f.startWorker("--lease 3s", script)
	testbed.Eventually(t, "a checkpoint and progress while it runs", func() bool {
		j := f.get(id)
		return string(j.Checkpoint) == "2" && j.Progress != nil && *j.Progress == 0.5
	})
	crashed.kill()

	f.startWorker("", script)
	if j := f.wantSuccess(id, 2); string(j.Result) != "2" {
		t.Errorf("the last attempt began at %s, want 2", j.Result)
	}
}
