package protocol

import (
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/plainjson"
)

// writer appends fields to a message.
type writer struct{ message []byte }

// line starts a new line. Each of the other methods adds a field to it.
func (w *writer) line(keyword string) *writer {
	if len(w.message) > 0 {
		w.message = append(w.message, '\n')
	}
	w.message = append(w.message, keyword...)
	return w
}

func (w *writer) text(s string) *writer {
	w.message = append(append(w.message, '\t'), s...)
	return w
}

func (w *writer) empty() *writer { return w.text("") }

func (w *writer) raw(b []byte) *writer {
	w.message = append(append(w.message, '\t'), b...)
	return w
}

func (w *writer) int(n int64) *writer {
	w.message = strconv.AppendInt(append(w.message, '\t'), n, 10)
	return w
}

// millis rounds up, so that nothing comes early.
func (w *writer) millis(d time.Duration) *writer {
	millis := d.Milliseconds()
	if d%time.Millisecond > 0 {
		millis++
	}
	return w.int(millis)
}

func (w *writer) optionalMillis(d *job.Duration) *writer {
	if d == nil {
		return w.empty()
	}
	return w.millis(time.Duration(*d))
}

func (w *writer) time(t job.Time) *writer {
	if t.IsZero() {
		return w.empty()
	}
	return w.int(t.UnixMilli())
}

// quoted writes free text, or an empty field for none.
func (w *writer) quoted(s string) *writer {
	if s == "" {
		return w.empty()
	}
	return w.raw(plainjson.Quote(s))
}
