package chaos

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/internal/testbed"
)

func newSite(t *testing.T) (*site, context.Context) {
	ctx, abort := context.WithCancelCause(t.Context())
	s := &site{dir: t.TempDir(), abort: abort}
	t.Cleanup(s.close)
	return s, ctx
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// linked returns a link, and a way to get both ends of a connection through it.
func linked(t *testing.T) (*link, func() (near, far net.Conn)) {
	server, err := net.Listen("tcp", address("0"))
	must(t, err)
	t.Cleanup(func() { server.Close() })
	_, port, _ := net.SplitHostPort(server.Addr().String())
	s, _ := newSite(t)
	l := s.link(port)
	must(t, l.open())
	return l, func() (near, far net.Conn) {
		near, err := net.Dial("tcp", address(l.port))
		must(t, err)
		far, err = server.Accept()
		must(t, err)
		t.Cleanup(func() { near.Close(); far.Close() })
		return near, far
	}
}

// carries sends a byte, and returns nil if it arrives within a limit.
func carries(from, to net.Conn, limit time.Duration) error {
	_, writeErr := from.Write([]byte{1})
	deadlineErr := to.SetReadDeadline(time.Now().Add(limit))
	_, err := io.ReadFull(to, make([]byte, 1))
	return errors.Join(writeErr, deadlineErr, err)
}

func TestAStalledLinkHoldsOneDirectionAndThenDeliversIt(t *testing.T) {
	t.Parallel()
	l, connect := linked(t)
	near, far := connect()
	h := slow("", 0, forever, l)
	must(t, h.do())
	must(t, carries(near, far, patience))
	if err := carries(far, near, 100*time.Millisecond); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("a reply was not held: %v", err)
	}
	must(t, h.undo())
	must(t, carries(far, near, patience))
	_, err := io.ReadFull(near, make([]byte, 1))
	must(t, err)
}

func TestACutLinkDropsItsConnectionsAndComesBack(t *testing.T) {
	t.Parallel()
	l, connect := linked(t)
	near, far := connect()
	h := cut("", l)
	must(t, h.do())
	if err := carries(near, far, patience); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the connection was not closed: %v", err)
	}
	must(t, h.undo())
	near, far = connect()
	must(t, carries(near, far, patience))
}

func shell(t *testing.T, s *site, script string) *process {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("PATH has no sh")
	}
	p := s.process("victim", "sh", "-c", script)
	must(t, p.start())
	return p
}

func TestAProcessThatEndsByItselfAbortsTheRun(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t)
	shell(t, s, "exit 3")
	<-ctx.Done()
	if err := context.Cause(ctx); !strings.Contains(err.Error(), "victim ended by itself (exit status 3)") {
		t.Errorf("got %v", err)
	}
}

func TestClosingEndsAFrozenProcessAndItsChildren(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t)
	// The pipe reaches its end only when both processes have.
	pipe := filepath.Join(s.dir, "pipe")
	if exec.Command("mkfifo", pipe).Run() != nil {
		t.Skip("cannot make a named pipe")
	}
	p := shell(t, s, "exec 3>../pipe; sleep 600 & echo forked; wait")
	held, err := os.Open(pipe)
	must(t, err)
	defer held.Close()
	testbed.Eventually(t, "the fork", func() bool { log, _ := os.ReadFile(p.home + ".log"); return len(log) > 0 })
	must(t, p.freeze())
	s.close()
	_, err = io.ReadAll(held)
	must(t, errors.Join(err, context.Cause(ctx)))
}

func TestAProcessGetsNoneOfTheShellsSettings(t *testing.T) {
	t.Setenv("NINESHARP_ALERT_URL", "set")
	s, ctx := newSite(t)
	p := shell(t, s, `echo "${NINESHARP_ALERT_URL:-unset}"`)
	<-ctx.Done()
	if log, _ := os.ReadFile(p.home + ".log"); string(log) != "unset\n" {
		t.Errorf("got %q", log)
	}
}
