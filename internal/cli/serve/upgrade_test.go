//go:build unix

package serve_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

const release1 = "b9163c880b0c2e19479c11cd003effbff62bf665"

// oldRelease is the source and the program of release 1. Its commands use its packages client and worker.
type oldRelease struct{ dir, program string }

func buildRelease1(t *testing.T) oldRelease {
	if os.Getenv("NINESHARP_TEST_REDIS") != "required" || testing.Short() {
		t.Skip("it builds an earlier commit, which only CI does")
	}
	old := oldRelease{dir: t.TempDir()}
	old.program = filepath.Join(old.dir, "old")
	const script = `git -C "$(git rev-parse --show-toplevel)" archive "$1" | tar -x -C "$2" && go build -C "$2" -o old ./cmd/ninesharp`
	if out, err := exec.Command("sh", "-c", script, "sh", release1, old.dir).CombinedOutput(); err != nil {
		t.Fatalf("build release 1: %v\n%s", err, out)
	}
	return old
}

func (o oldRelease) serve(t *testing.T, data string, env ...string) *fixture {
	return launchProgram(t, o.program, data, env...).awaitReady()
}

func (o oldRelease) run(f *fixture, args ...string) string {
	f.t.Helper()
	out, err := exec.Command(o.program, append(args, "--server", f.url)...).CombinedOutput()
	if err != nil {
		f.t.Fatalf("release 1's %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// wantServedBy checks that a job from before the upgrade, and one from after it, are run by release 1's worker.
func (o oldRelease) wantServedBy(f *fixture) {
	f.t.Helper()
	natsURL := regexp.MustCompile(`nats://[\d.:]+`).FindString(f.output())
	worker := exec.Command(o.program, "work", "--nats", natsURL, "--", "cat")
	f.must(worker.Start())
	defer func() {
		f.must(worker.Process.Signal(syscall.SIGTERM))
		f.must(worker.Wait())
	}()
	o.run(f, "job", "submit", "after", `{"n":2}`, "--label", "order=7", "--wait")
	o.run(f, "job", "submit", "before", `{"n":1}`, "--key", "k", "--wait")
	stats, err := f.client().Stats(f.t.Context())
	f.must(err)
	if want := (job.Counts{Succeeded: 2}); stats.Jobs != want {
		f.t.Fatalf("got %+v, want %+v", stats.Jobs, want)
	}
	report, err := f.client().Check(f.t.Context(), false)
	if err != nil || report.Problems > 0 {
		f.t.Fatalf("a check gave %+v and %v", report, err)
	}
}

func TestUpgrade_FromRelease1(t *testing.T) {
	t.Parallel()
	old := buildRelease1(t)
	for name, env := range map[string][]string{"own Redis": nil, "miniredis": {withoutRedis}} {
		t.Run(name, func(t *testing.T) {
			data := t.TempDir()
			before := old.serve(t, data, env...)
			old.run(before, "job", "submit", "before", `{"n":1}`, "--key", "k")
			before.pressCtrlC()
			before.wantExit(0)

			after := newFixture(t, data, env...)
			after.wantOutput("the migration is done")
			old.wantServedBy(after)
			after.pressCtrlC()
			after.wantExit(0)
			old.run(newFixture(t, data, env...), "job", "list", "--key", "k")
		})
	}

	t.Run("external Redis with the documented ACL", func(t *testing.T) {
		manual, err := os.ReadFile(filepath.Join(old.dir, "docs", "redis.md"))
		if err != nil {
			t.Fatal(err)
		}
		server := testbed.StartRedis(t, regexp.MustCompile(`user ninesharp on .*`).FindString(string(manual)))
		env := "NINESHARP_REDIS=" + strings.Replace(server.URL, "//", "//ninesharp:PASSWORD@", 1)
		before := old.serve(t, t.TempDir(), env)
		old.run(before, "job", "submit", "before", `{"n":1}`, "--key", "k")
		launch(t, t.TempDir(), env).wantExit(1, "release 1 is still connected")
		old.run(before, "job", "list", "--key", "k")

		// A node that was cut off during the upgrade comes back.
		before.must(before.cmd.Process.Signal(syscall.SIGSTOP))
		server.Do("client", "kill", "user", "ninesharp")
		after := newFixture(t, t.TempDir(), env)
		before.must(before.cmd.Process.Signal(syscall.SIGCONT))
		if id, err := before.post(`{"kind":"lost"}`); err == nil {
			t.Fatalf("the old node made job %d", id)
		}
		old.wantServedBy(after)
		launchProgram(t, old.program, t.TempDir(), env).wantExit(1, "format 2")
	})
}
