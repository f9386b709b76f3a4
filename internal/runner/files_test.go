//go:build unix

package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/worker"
	"github.com/ninesharp/ninesharp/worker/workertest"
)

func TestCheckpointFile_OnlyAWholeOneReachesTheNextAttempt(t *testing.T) {
	t.Parallel()
	const old = `{"row":1}`
	for _, c := range []struct{ name, write, want, warning string }{
		{"replaced", `echo '{"row": 1.10, "at": "<a>"}' >"$f.new"; mv "$f.new" "$f"`, `{"row":1.10,"at":"<a>"}`, ""},
		{"written in place", `printf 17 >"$f"`, `17`, ""},
		{"as an editor saves it", `printf '\357\273\277[1,\r\n2]\r\n' >"$f"`, `[1,2]`, ""},
		{"as PowerShell saves it", `printf '\377\376\067\000\r\000\n\000' >"$f"`, `7`, ""},
		{"emptied", `: >"$f"`, old, ""},
		{"removed", `rm "$f"`, old, ""},
		{"half written", `printf '{"hunter2":' >"$f"`, old, "one whole JSON value"},
		{"text", `echo hunter2 >"$f"`, old, "text needs quotes"},
		{"not UTF-8", `printf '"\351"' >"$f"`, old, "not UTF-8"},
		{"too large", `printf '"%70000s"' x >"$f"`, old, "at most 65536 bytes"},
		{"far too large", `printf '"%700000s"' x >"$f"`, old, "too large"},
		{"a pipe", `rm "$f"; mkfifo "$f"`, old, "regular file"},
	} {
		command := shell(t, `f=$NINESHARP_JOB_CHECKPOINT_FILE; case $NINESHARP_JOB_ATTEMPT in
			1) [ -e "$f" ] || echo '`+old+`' >"$f"; exit 1 ;;
			2) `+c.write+`; exit 1 ;;
			3) cat "$f" ;;
			esac`)
		var log bytes.Buffer
		command.log = slog.New(slog.NewTextHandler(&log, nil))
		got := workertest.Run(t, command.Handle, nil).Finish()
		if string(got.Result) != c.want {
			t.Errorf("%s: got %.80s, want %s; errors %v", c.name, got.Result, c.want, got.Errors)
		}
		said := log.String()
		warned, wantWarning := strings.Contains(said, "not saved"), c.warning != ""
		if warned != wantWarning || !strings.Contains(said, c.warning) || strings.Contains(said, "hunter2") {
			t.Errorf("%s: want the warning %q, and none of the file, in:\n%s", c.name, c.warning, said)
		}
	}
}

func TestCheckpointFile_APollSkipsAHalfWrittenOne(t *testing.T) {
	t.Parallel()
	got := workertest.Run(t, func(_ context.Context, j *worker.Job[json.RawMessage]) error {
		files, err := newJobFiles(j)
		if err != nil {
			return err
		}
		defer os.RemoveAll(files.dir)
		for _, text := range []string{`{"row":1}`, `{"row":`} {
			if err := os.WriteFile(files.checkpoint.path, []byte(text), 0o600); err != nil {
				return err
			}
			_ = files.checkpoint.poll() // as watch does
		}
		return errors.New("try again")
	}, nil)
	if want := `{"row":1}`; string(got.Checkpoint) != want {
		t.Errorf("got the checkpoint %s, want %s; error %v", got.Checkpoint, want, got.Err)
	}
}

func TestProgressFile_IsReadAsScriptsWriteIt(t *testing.T) {
	t.Parallel()
	command := shell(t, `printf %b "$(tr -d '"')" >"$NINESHARP_JOB_PROGRESS_FILE"`)
	for text, want := range map[string]string{
		"0.25\n": "0.25", ".25": "0.25", "0,25\r\n": "0.25", "25 %": "0.25", "0.1\n0.25\n\n": "0.25", "1": "1", "0": "0",
		"25": "none", "-1": "none", "NaN": "none", "half": "none", "": "none",
	} {
		r := workertest.Run(t, command.Handle, nil, job.Payload(text))
		got := "none"
		if r.Progress != nil {
			got = fmt.Sprint(*r.Progress)
		}
		if got != want || r.State != job.Succeeded {
			t.Errorf("%q: got %s and progress %s, want %s", text, r.State, got, want)
		}
	}
}

func TestJobFiles_AreRemovedAfterTheAttempt(t *testing.T) {
	t.Parallel()
	r := workertest.Run(t, shell(t, `cd "$(dirname "$NINESHARP_JOB_CHECKPOINT_FILE")" && touch more && printf %s "$PWD"`).Handle, nil)
	if _, err := os.Stat(strings.Trim(string(r.Result), `"`)); r.State != job.Succeeded || !os.IsNotExist(err) {
		t.Errorf("got %s, and for the directory %s: %v", r.State, r.Result, err)
	}
}
