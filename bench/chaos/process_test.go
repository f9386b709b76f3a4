package chaos

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestProcess_ThatEndsByItselfAbortsTheRun(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.shell("exit 3")
	<-f.ctx.Done()
	want := "victim ended by itself (exit status 3)"
	if err := context.Cause(f.ctx); !strings.Contains(err.Error(), want) {
		t.Errorf("got %q, want %q", err, want)
	}
}

func TestProcess_EndsWithItsChildrenEvenIfFrozen(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	// The shell and its child both hold the pipe open, so it reaches its end only when both have ended.
	path := filepath.Join(f.dir, "pipe")
	if err := exec.Command("mkfifo", path).Run(); err != nil {
		t.Skip("cannot make a named pipe:", err)
	}
	p := f.shell("exec 3>../pipe; sleep 600 & echo forked; wait")
	pipe, err := os.Open(path)
	must(t, err)
	defer pipe.Close()
	testbed.Eventually(t, "the fork", func() bool { return readLog(p) != "" })

	must(t, p.freeze())
	f.close()
	_, err = io.ReadAll(pipe)
	must(t, err)
	must(t, context.Cause(f.ctx))
}

func TestProcess_GetsNoneOfTheShellsSettings(t *testing.T) {
	t.Setenv("NINESHARP_ALERT_URL", "set")
	f := newFixture(t)
	p := f.shell(`echo "${NINESHARP_ALERT_URL:-unset}"`)
	<-f.ctx.Done()
	if got := readLog(p); got != "unset\n" {
		t.Errorf("the process printed %q, want \"unset\"", got)
	}
}

func readLog(p *process) string {
	log, _ := os.ReadFile(p.dir + ".log")
	return string(log)
}
