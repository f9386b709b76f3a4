package runner

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/plainjson"
	"github.com/ninesharp/ninesharp/worker"
)

// maxOutput leaves room for the indentation of JSON that fits once it is compact.
const maxOutput = 8 * job.MaxResultBytes

// tailBuffer keeps the last limit bytes written to it, in memory that is a small multiple of that.
type tailBuffer struct {
	limit   int
	buf     []byte
	written int64
}

func (t *tailBuffer) Write(p []byte) (int, error) {
	t.written += int64(len(p))
	t.buf = append(t.buf, p[max(0, len(p)-t.limit):]...)
	if len(t.buf) > 2*t.limit {
		kept := copy(t.buf, t.bytes())
		t.buf = t.buf[:kept]
	}
	return len(p), nil
}

func (t *tailBuffer) bytes() []byte { return t.buf[max(0, len(t.buf)-t.limit):] }

// complete reports whether nothing was dropped.
func (t *tailBuffer) complete() bool { return t.written <= int64(t.limit) }

// text returns what was kept as valid UTF-8.
func (t *tailBuffer) text() string {
	s := string(t.bytes())
	if !t.complete() {
		s = lastBytes(s, len(s)-1) // the first byte may be from the middle of a character
	}
	return strings.ToValidUTF8(s, string(utf8.RuneError))
}

// lastBytes returns at most the last n bytes of s, without splitting a character.
func lastBytes(s string, n int) string {
	if len(s) <= n {
		return s
	}
	s = s[len(s)-n:]
	for i := 1; i < utf8.UTFMax && s != "" && !utf8.RuneStart(s[0]); i++ {
		s = s[1:]
	}
	return s
}

// setResult records standard output: as JSON if it is JSON that fits, and otherwise its end as text.
func setResult(j *worker.Job[json.RawMessage], stdout *tailBuffer) error {
	if stdout.written == 0 {
		return nil
	}
	raw := bytes.TrimPrefix(stdout.bytes(), []byte("\uFEFF"))
	if stdout.complete() && j.SetResult(json.RawMessage(raw)) == nil {
		return nil
	}
	return j.SetResult(asText(stdout))
}

// asText returns the longest end of the output that fits in a result once it is quoted.
func asText(out *tailBuffer) json.RawMessage {
	text := lastBytes(out.text(), job.MaxResultBytes)
	if quoted := plainjson.Quote(text); len(quoted) <= job.MaxResultBytes {
		return quoted
	}
	tooLong := sort.Search(len(text), func(n int) bool { return len(plainjson.Quote(lastBytes(text, n))) > job.MaxResultBytes })
	return plainjson.Quote(lastBytes(text, tooLong-1))
}

// lastOutput returns the end of standard error, or if that is empty of standard output, in at most limit bytes.
// It is cut here, since the store would keep an error's start instead.
func lastOutput(stdout, stderr *tailBuffer, limit int) string {
	text := strings.TrimSpace(stderr.text())
	if text == "" {
		text = strings.TrimSpace(stdout.text())
	}
	return lastBytes(text, limit)
}

// exitError is a command's last output, and how it ended unless it has said so itself on standard error.
func exitError(state *os.ProcessState, stdout, stderr *tailBuffer) error {
	ending := "\n" + state.String()
	if state.Exited() && strings.TrimSpace(stderr.text()) != "" {
		ending = ""
	}
	return errors.New(strings.TrimSpace(lastOutput(stdout, stderr, job.MaxErrorBytes-len(ending)) + ending))
}

// stopError is why a command was stopped, and then its last output.
func stopError(cause error, stdout, stderr *tailBuffer) error {
	output := lastOutput(stdout, stderr, job.MaxErrorBytes-len(cause.Error())-len("\n"))
	if output == "" {
		return cause
	}
	return fmt.Errorf("%w\n%s", cause, output)
}
