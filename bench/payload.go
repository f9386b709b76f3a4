package bench

import (
	"bytes"
	"strconv"
	"time"
)

// padding brings a payload to about 100 bytes.
const padding = "abcdefghijklmnopqrstuvwxyz 0123456789 ABCDEFGHIJKLMNOPQRSTUV"

// payload tells the recorder which job this is and when it was meant to start,
// so that neither is taken on the store's word.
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
	b = strconv.AppendInt(append(b, `{"id":`...), int64(index), 10)
	b = strconv.AppendInt(append(b, `,"due":`...), due.UnixMilli(), 10)
	return append(b, `,"pad":"`+padding+`"}`...)
}

// scanPayload reads exactly the bytes that a payload marshals to. A JSON decoder
// would accept altered ones, and would be a good part of what a burst measures.
func scanPayload(raw []byte) (index int64, due time.Time, ok bool) {
	index, raw, hasIndex := scanNumber(raw, `{"id":`)
	millis, raw, hasDue := scanNumber(raw, `,"due":`)
	return index, time.UnixMilli(millis), hasIndex && hasDue && string(raw) == `,"pad":"`+padding+`"}`
}

func scanNumber(raw []byte, prefix string) (n int64, rest []byte, ok bool) {
	const maxDigits = 18 // cannot overflow
	rest, ok = bytes.CutPrefix(raw, []byte(prefix))
	digits := 0
	for ; digits < min(len(rest), maxDigits) && '0' <= rest[digits] && rest[digits] <= '9'; digits++ {
		n = n*10 + int64(rest[digits]-'0')
	}
	return n, rest[digits:], ok && digits > 0
}
