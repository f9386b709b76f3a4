// Package codec turns ids, names and records into the text that the scripts take, and reads their replies.
package codec

import (
	"strconv"
	"time"
)

// Reply is a script's answer, or a part of one. A part that is not there reads as zero.
type Reply struct{ Value any }

// Len returns the length of a list.
func (r Reply) Len() int {
	list, _ := r.Value.([]any)
	return len(list)
}

// At returns an element of a list.
func (r Reply) At(i int) Reply {
	if list, _ := r.Value.([]any); i < len(list) {
		return Reply{list[i]}
	}
	return Reply{}
}

// Size returns the size of all the text in it.
func (r Reply) Size() int {
	size := len(r.Text())
	for i := range r.Len() {
		size += r.At(i).Size()
	}
	return size
}

// Text reads a string.
func (r Reply) Text() string {
	text, _ := r.Value.(string)
	return text
}

// Int reads a number, which a script may also send as a string.
func (r Reply) Int() int64 {
	if n, ok := r.Value.(int64); ok {
		return n
	}
	return ParseInt(r.Text(), 0)
}

// Time reads milliseconds, or empty text for an instant that is not set.
func (r Reply) Time() time.Time {
	if r.Value == "" || r.Value == nil {
		return time.Time{}
	}
	return time.UnixMilli(r.Int()).UTC()
}

// Never is the wait until something that is not going to happen.
const Never = time.Duration(1<<63 - 1)

// Wait reads microseconds, or -1.
func (r Reply) Wait() time.Duration {
	if r.Int() < 0 {
		return Never
	}
	return time.Duration(r.Int()) * time.Microsecond
}

// ParseInt reads a decimal number, or returns fallback for empty text.
func ParseInt(text string, fallback int64) int64 {
	if text == "" {
		return fallback
	}
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
