package runner

import (
	"bytes"
	"encoding/json"
	"errors"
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

// tail keeps the last limit bytes written to it, in memory that is a small multiple of that.
type tail struct {
	limit   int
	buf     []byte
	written int64
}

func (t *tail) Write(p []byte) (int, error) {
	t.written += int64(len(p))
	t.buf = append(t.buf, p[max(0, len(p)-t.limit):]...)
	if len(t.buf) > 2*t.limit {
		t.buf = t.buf[:copy(t.buf, t.bytes())]
	}
	return len(p), nil
}

func (t *tail) bytes() []byte { return t.buf[max(0, len(t.buf)-t.limit):] }

// whole reports whether nothing was dropped.
func (t *tail) whole() bool { return t.written <= int64(t.limit) }

// text returns what was kept as valid UTF-8.
func (t *tail) text() string {
	s := string(t.bytes())
	if !t.whole() {
		s = end(s, len(s)-1)
	}
	return strings.ToValidUTF8(s, string(utf8.RuneError))
}

// end returns at most the last n bytes of s, without splitting a character.
func end(s string, n int) string {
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
func setResult(j *worker.Job[json.RawMessage], stdout *tail) error {
	if stdout.written == 0 {
		return nil
	}
	raw := bytes.TrimPrefix(stdout.bytes(), []byte("\uFEFF"))
	if stdout.whole() && j.SetResult(json.RawMessage(raw)) == nil {
		return nil
	}
	return j.SetResult(asText(stdout))
}

// asText returns the longest end of the output that fits in a result once it is quoted.
func asText(out *tail) json.RawMessage {
	text := end(out.text(), job.MaxResultBytes)
	if quoted := plainjson.Quote(text); len(quoted) <= job.MaxResultBytes {
		return quoted
	}
	tooLong := sort.Search(len(text), func(n int) bool { return len(plainjson.Quote(end(text, n))) > job.MaxResultBytes })
	return plainjson.Quote(end(text, tooLong-1))
}

// failure is the end of standard error. It fits the store's limit, which would cut off the last words.
func failure(state *os.ProcessState, stderr *tail) error {
	text := strings.TrimSpace(stderr.text())
	switch {
	case text == "":
		text = state.String()
	case !state.Exited():
		text += "\n" + state.String() // a killed command cannot say so itself
	}
	return errors.New(end(text, job.MaxErrorBytes))
}
