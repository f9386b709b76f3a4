//go:build unix

package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/attempt"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

func TestCommand_StandardOutputBecomesTheResult(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const payload = `{"id":12345678901234567890,"price":1.10,"html":"<a>&$(id)"}`
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	for _, c := range []struct{ name, script, want string }{
		{"the payload, untouched", `cat`, payload},
		{"nothing", `true`, `null`},
		{"text", `echo 'a <b>'`, `"a <b>\n"`},
		{"two JSON values", `echo 1 2`, `"1 2\n"`},
		{"JSON as an editor saves it", `printf '\357\273\277{ "a": 1 }\r\n'`, `{"a":1}`},
		{"JSON that fits without its spaces", `printf '[%100000s]' 1`, `[1]`},
		{"invalid UTF-8", `printf '"a\377b"'`, "\"\\\"a\uFFFDb\\\"\""},
		{"the deepest JSON", `printf '` + nested(job.MaxDepth) + `'`, nested(job.MaxDepth)},
		{"deeper JSON", `printf '` + nested(job.MaxDepth+1) + `'`, `"` + nested(job.MaxDepth+1) + `"`},
		{"a flood whose end looks like JSON", `printf 'x%5000000s' 7`, fmt.Sprintf(`"%*s"`, job.MaxResultBytes-2, "7")},
		{"text that grows when quoted", `head -c 60000 /dev/zero; printf end`, `"` + strings.Repeat(`\u0000`, (job.MaxResultBytes-5)/6) + `end"`},
	} {
		j := f.work(c.script, job.Payload(json.RawMessage(payload)))
		if j.State != job.Succeeded || string(j.Result) != c.want {
			t.Errorf("%s: got %s with %d bytes, %.80s; want %d bytes, %.80s; errors %v", c.name, j.State, len(j.Result), j.Result, len(c.want), c.want, j.Errors)
		}
	}
}

func TestCommand_FailuresRecordTheEndOfStandardError(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, c := range []struct {
		name, script, want string
		attempts           int
	}{
		{"retried", `echo out; echo no such user >&2; exit 1`, "no such user", 2},
		{"permanent", `echo bad input >&2; exit 65`, "bad input", 1},
		{"on standard output", `echo no such host; exit 255`, "no such host\nexit status 255", 2},
		{"silent", `exit 3`, "exit status 3", 2},
		{"killed", `echo loading >&2; kill -9 $$`, "loading\nsignal: killed", 2},
		{"invalid UTF-8", `printf 'a\377b' >&2; exit 65`, "a\uFFFDb", 1},
		{"long", `yes € | head -n 50000 | tr -d '\n' >&2; printf '!!' >&2; exit 65`, strings.Repeat("€", (job.MaxErrorBytes-2)/3) + "!!", 1},
	} {
		j := f.work(c.script)
		if j.State != job.Dead || j.Attempts != c.attempts || j.Errors[0].Error != c.want {
			t.Errorf("%s: got %s after %d attempts with %v; want %d and %q", c.name, j.State, j.Attempts, j.Errors, c.attempts, c.want)
		}
	}
}

func TestCommand_EnvironmentDescribesTheJob(t *testing.T) {
	t.Parallel()
	const script = `[ "$NINESHARP_JOB_ATTEMPT" = 2 ] && [ "$NINESHARP_JOB_LEASE" -gt 0 ] && printf '%s|' \
		"$NINESHARP_JOB_ID" "$NINESHARP_JOB_KIND" "$NINESHARP_JOB_TENANT" "$NINESHARP_JOB_KEY" "$NINESHARP_JOB_SCHEDULED_FOR"`
	j := newFixture(t).work(script,
		job.Tenant("Müller & Co"), job.Key("a=$(id); b"), job.At(time.Date(2020, 1, 2, 3, 4, 5, 6e6, time.UTC)))
	scheduled, _ := json.Marshal(j.ScheduledFor)
	want := fmt.Sprintf(`"%d|test|Müller & Co|a=$(id); b|%s|"`, j.ID, strings.Trim(string(scheduled), `"`))
	if string(j.Result) != want {
		t.Errorf("got %s, want %s; errors %v", j.Result, want, j.Errors)
	}
}

// The API refuses such a key, but a worker does not depend on that.
func TestCommand_KeyWithNULFailsForGood(t *testing.T) {
	t.Parallel()
	err := shell(t, "true").Handle(t.Context(), &worker.Job[json.RawMessage]{Job: job.Job{Key: "a\x00b"}})
	if !errors.As(err, new(*attempt.PermanentError)) || !strings.Contains(err.Error(), "NUL") {
		t.Errorf("got %v, want a permanent error about the NUL", err)
	}
}

func TestCommand_EndsItsJobEvenIfPipesStayOpen(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	largest := job.Payload(strings.Repeat("x", job.MaxPayloadBytes-2))
	if j := f.work("echo 1", largest); string(j.Result) != "1" {
		t.Errorf("input left unread: got %s with %s; errors %v", j.State, j.Result, j.Errors)
	}
	j := f.work(`exec 3<&0; sleep 100 <&3 & echo $!`, largest)
	pid, err := strconv.Atoi(string(j.Result))
	if err != nil {
		t.Fatalf("pipes left open: got %s with %s; errors %v", j.State, j.Result, j.Errors)
	}
	must(t, syscall.Kill(pid, syscall.SIGKILL))
}

func TestCommand_StoppingSendsTheGroupSIGTERMAndThenSIGKILL(t *testing.T) {
	t.Parallel()
	// The child survives SIGTERM. Only its death closes the FIFO.
	const child = `(trap 'echo term' TERM; echo ready; while :; do sleep 1 & wait; done) >"$1" 2>/dev/null &`
	for name, leader := range map[string]string{
		"the leader dies":       child + ` wait`,
		"the leader exits 0":    `trap 'exit 0' TERM; ` + child + ` wait`,
		"the leader ignores it": `trap : TERM; ` + child + ` while :; do wait; done`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "fifo")
			must(t, syscall.Mkfifo(path, 0o600))
			c := shell(t, leader, path)
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			returned := make(chan error, 1)
			go func() { returned <- c.Handle(ctx, &worker.Job[json.RawMessage]{}) }()

			fifo, err := os.Open(path)
			must(t, err)
			defer fifo.Close()
			_ = fifo.SetDeadline(time.Now().Add(time.Minute)) // macOS has none for a FIFO
			var word string
			_, err = fmt.Fscan(fifo, &word)
			must(t, err)
			cancel(worker.ErrLeaseLost)
			if rest, err := io.ReadAll(fifo); err != nil || string(rest) != "term\n" {
				t.Errorf("the child said %q and then %v; want term and then its death", rest, err)
			}
			if err := <-returned; !errors.Is(err, worker.ErrLeaseLost) {
				t.Errorf("got %v, want the cause", err)
			}
		})
	}
}

func TestCommand_ThatCannotRunIsRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	plain := filepath.Join(t.TempDir(), "plain")
	must(t, os.WriteFile(plain, nil, 0o600))
	for program, want := range map[string]string{
		"no-such-program": "not found",
		"echo hello":      "there is no shell",
		"command.go":      `write "./command.go"`,
		plain:             "permission denied",
		t.TempDir():       "is a directory",
	} {
		if _, err := NewCommand([]string{program}, discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", program, err, want)
		}
	}
}

func TestCommand_ThatIsStoppedKeepsTheEndOfItsOutput(t *testing.T) {
	t.Parallel()
	ready := filepath.Join(t.TempDir(), "ready")
	err := stopOnceThereIs(t, ready, shell(t, `echo waiting for the lock; : >"$1"; sleep 100`, ready))
	if want := "timed out\nwaiting for the lock"; err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
}

// stopOnceThereIs runs a command, times it out when it has made a file, and returns its error.
func stopOnceThereIs(t *testing.T, path string, c *Command) error {
	ctx, cancel := context.WithCancelCause(t.Context())
	returned := make(chan error, 1)
	go func() { returned <- c.Handle(ctx, &worker.Job[json.RawMessage]{}) }()
	testbed.Eventually(t, "the command to be ready", func() bool {
		_, err := os.Stat(path)
		return err == nil
	})
	cancel(worker.ErrTimeout)
	return <-returned
}
