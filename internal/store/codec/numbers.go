package codec

import (
	"strconv"
	"time"
)

// Millis rounds up, so that nothing comes early.
func Millis(d time.Duration) int64 {
	ms := d.Milliseconds()
	if d%time.Millisecond > 0 {
		ms++
	}
	return ms
}

// UnlessDefault encodes a number, or nothing if it is at its default.
func UnlessDefault(value, fallback int64) string {
	if value == fallback {
		return ""
	}
	return strconv.FormatInt(value, 10)
}

// ParseInt reads a decimal number, or returns fallback for empty text.
func ParseInt(text string, fallback int64) int64 {
	if text == "" {
		return fallback
	}
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// EncodeTime encodes an instant that is in whole milliseconds, or nothing if it is not set.
func EncodeTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return strconv.FormatInt(t.UnixMilli(), 10)
}

// ParseTime reads what EncodeTime wrote.
func ParseTime(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	return time.UnixMilli(ParseInt(text, 0)).UTC()
}

// UnixMilli returns an instant as a field of the layout, which is 0 if it is not set.
func UnixMilli(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// TimeOf reads what UnixMilli returned.
func TimeOf(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}

// ReadWhen returns the instant of an Options.When, whose wait counts from the end of the millisecond from.
// Clock.read in lua/lib/clock.lua does the same.
func ReadWhen(when string, from int64) int64 {
	if when == "" {
		return from
	}
	n := ParseInt(when[1:], 0)
	switch {
	case when[0] == '@':
		return n
	case n > 0:
		return from + n + 1
	}
	return from
}
