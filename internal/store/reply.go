package store

import (
	"strconv"
	"time"
)

// reply is a script's answer, or a part of one. A part that is not there reads as zero.
type reply struct{ value any }

func (r reply) len() int {
	list, _ := r.value.([]any)
	return len(list)
}

func (r reply) at(i int) reply {
	if list, _ := r.value.([]any); i < len(list) {
		return reply{list[i]}
	}
	return reply{}
}

// bytes returns the size of all the text in it.
func (r reply) bytes() int {
	size := len(r.text())
	for i := range r.len() {
		size += r.at(i).bytes()
	}
	return size
}

func (r reply) text() string {
	text, _ := r.value.(string)
	return text
}

func (r reply) int() int64 {
	if n, ok := r.value.(int64); ok {
		return n
	}
	return parseInt(r.text(), 0)
}

// time reads milliseconds, or empty text for an instant that is not set.
func (r reply) time() time.Time {
	if r.value == "" || r.value == nil {
		return time.Time{}
	}
	return time.UnixMilli(r.int()).UTC()
}

// Never is the wait until something that is not going to happen.
const Never = time.Duration(1<<63 - 1)

// wait reads microseconds, or -1.
func (r reply) wait() time.Duration {
	if r.int() < 0 {
		return Never
	}
	return time.Duration(r.int()) * time.Microsecond
}

func parseInt(text string, blank int64) int64 {
	if text == "" {
		return blank
	}
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
