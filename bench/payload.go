package bench

import (
	"bytes"
	"strconv"
	"time"
)

const (
	// padding brings a payload to about 100 bytes.
	padding    = "abcdefghijklmnopqrstuvwxyz 0123456789 ABCDEFGHIJKLMNOPQRSTUV"
	payloadEnd = `,"pad":"` + padding + `"}`
)

// payload tells the recorder which job this is and when it is due, so that it need not trust the store for either.
type payload struct {
	Index int    `json:"id"`
	Due   int64  `json:"due"` // Unix milliseconds
	Pad   string `json:"pad"`
}

func newPayload(index int, due time.Time) payload {
	return payload{Index: index, Due: due.UnixMilli(), Pad: padding}
}

// appendPayload appends what a payload marshals to.
func appendPayload(b []byte, index int, due time.Time) []byte {
	b = append(b, `{"id":`...)
	b = strconv.AppendInt(b, int64(index), 10)
	b = append(b, `,"due":`...)
	b = strconv.AppendInt(b, due.UnixMilli(), 10)
	return append(b, payloadEnd...)
}

// scanPayload accepts only the exact bytes that a payload marshals to. A JSON decoder would
// accept altered ones, and would take a good part of the time that a burst measures.
func scanPayload(raw []byte) (index int64, due time.Time, ok bool) {
	index, rest, hasIndex := scanNumber(raw, `{"id":`)
	millis, rest, hasDue := scanNumber(rest, `,"due":`)
	return index, time.UnixMilli(millis), hasIndex && hasDue && string(rest) == payloadEnd
}

// scanNumber reads a prefix and the digits after it.
func scanNumber(raw []byte, prefix string) (n int64, rest []byte, ok bool) {
	const maxDigits = 18 // cannot overflow
	rest, ok = bytes.CutPrefix(raw, []byte(prefix))
	digits := 0
	for _, c := range rest {
		if c < '0' || c > '9' || digits == maxDigits {
			break
		}
		n = n*10 + int64(c-'0')
		digits++
	}
	return n, rest[digits:], ok && digits > 0
}
