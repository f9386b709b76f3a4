package protocol

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/plainjson"
)

// A message is lines of tab-separated fields. Names have no control characters, and free text
// and payloads are compact JSON, so nothing needs escaping and a payload travels untouched.
// A reader skips lines and trailing fields that it does not know.

// writer appends fields to a message.
type writer struct{ b []byte }

// line starts a line with its first field.
func (w *writer) line(word string) *writer {
	if len(w.b) > 0 {
		w.b = append(w.b, '\n')
	}
	w.b = append(w.b, word...)
	return w
}

func (w *writer) text(s string) *writer {
	w.b = append(append(w.b, '\t'), s...)
	return w
}

func (w *writer) raw(b []byte) *writer {
	w.b = append(append(w.b, '\t'), b...)
	return w
}

func (w *writer) int(n int64) *writer {
	w.b = strconv.AppendInt(append(w.b, '\t'), n, 10)
	return w
}

// millis rounds up.
func (w *writer) millis(d time.Duration) *writer {
	if d%time.Millisecond > 0 {
		return w.int(d.Milliseconds() + 1)
	}
	return w.int(d.Milliseconds())
}

func (w *writer) wait(d *job.Duration) *writer {
	if d == nil {
		return w.text("")
	}
	return w.millis(time.Duration(*d))
}

func (w *writer) time(t job.Time) *writer {
	if t.IsZero() {
		return w.text("")
	}
	return w.int(t.UnixMilli())
}

// quoted writes free text, or an empty field for none.
func (w *writer) quoted(s string) *writer {
	if s == "" {
		return w.text("")
	}
	return w.raw(plainjson.Quote(s))
}

// reader takes a message apart. It keeps the first error, and reads zeros after a line's end.
type reader struct {
	message, fields []byte
	word            string
	err             error
}

// next moves to the next line, whose first field is then word.
func (r *reader) next() bool {
	if len(r.message) == 0 || r.err != nil {
		return false
	}
	r.fields, r.message, _ = bytes.Cut(r.message, []byte{'\n'})
	r.fields = bytes.TrimSuffix(r.fields, []byte{'\r'})
	r.textReusing(&r.word)
	return true
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%.20q line: %w", r.word, fmt.Errorf(format, args...))
	}
}

func (r *reader) raw() []byte {
	field := r.fields
	if tab := bytes.IndexByte(field, '\t'); tab >= 0 {
		r.fields = field[tab+1:]
		return field[:tab:tab]
	}
	r.fields = nil
	return field[:len(field):len(field)]
}

// optional returns nil for an empty field.
func (r *reader) optional() []byte {
	if field := r.raw(); len(field) > 0 {
		return field
	}
	return nil
}

func (r *reader) text() string { return string(r.raw()) }

// textReusing reads text into last, and allocates nothing if it is the same as on the line before.
func (r *reader) textReusing(last *string) string {
	if field := r.raw(); string(field) != *last {
		*last = string(field)
	}
	return *last
}

func (r *reader) parse(field []byte) int64 {
	if len(field) == 0 {
		return 0
	}
	n, err := strconv.ParseInt(string(field), 10, 64)
	if err != nil {
		r.fail("expected a whole number, got %.40q", field)
	}
	return n
}

func (r *reader) int() int64 { return r.parse(r.raw()) }

// within reads a number and checks its range.
func (r *reader) within(name string, least, most int64) int64 {
	n := r.int()
	if n < least || n > most {
		r.fail("%s: expected %d to %d, got %d", name, least, most, n)
		return least
	}
	return n
}

func (r *reader) millis() time.Duration { return time.Duration(r.int()) * time.Millisecond }

func (r *reader) time() job.Time {
	if field := r.raw(); len(field) > 0 {
		return job.Time{Time: time.UnixMilli(r.parse(field)).UTC()}
	}
	return job.Time{}
}

func (r *reader) quoted() string {
	field := r.raw()
	if len(field) == 0 {
		return ""
	}
	if last := len(field) - 1; last > 0 && field[0] == '"' && field[last] == '"' && bytes.IndexByte(field, '\\') < 0 {
		return string(field[1:last])
	}
	var s string
	if err := json.Unmarshal(field, &s); err != nil {
		r.fail("expected a JSON string: %w", err)
	}
	return s
}

// status reads the line that starts every reply: "ok", or "error" with a code and a text.
func (r *reader) status() error {
	switch {
	case r.next() && r.word == "ok":
		return nil
	case r.word == "error":
		code := job.Code(r.text())
		return code.Problem("", "%s", r.quoted())
	}
	return fmt.Errorf("expected a reply from a node, got %.40q", r.word)
}

// EncodeError returns the reply to a request that failed.
func EncodeError(code job.Code, err error) []byte {
	var w writer
	return w.line("error").text(string(code)).quoted(err.Error()).b
}
