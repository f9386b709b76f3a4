package manifest

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode/utf8"
)

var errTooLarge = errors.New("the object is too large")

// trackedText feeds a json.Decoder, which knows neither lines nor a limit on size.
// It keeps the text from a position that its owner moves on as values are decoded.
type trackedText struct {
	source  io.Reader
	line    int    // of the position, from 1
	column  int    // of the position, from 0
	pending []byte // what has been read from the position on
	served  int    // how much of pending the decoder has had
}

// Read fails once the decoder has had more than maxItemBytes without finding the end of a value.
func (t *trackedText) Read(p []byte) (int, error) {
	if t.served > maxItemBytes {
		return 0, errTooLarge
	}
	err := t.fill(t.served + len(p))
	n := copy(p, t.pending[t.served:])
	t.served += n
	if n == 0 {
		return 0, err
	}
	return n, nil
}

// fill reads until size bytes are pending. The source repeats an error, so it can be dropped here.
func (t *trackedText) fill(size int) error {
	buffer := bytes.NewBuffer(t.pending)
	_, err := io.CopyN(buffer, t.source, int64(max(0, size-len(t.pending))))
	t.pending = buffer.Bytes()
	return err
}

// peek returns at most the next size bytes.
func (t *trackedText) peek(size int) []byte {
	if len(t.pending) < size {
		_ = t.fill(size) // the decoder will meet the error
	}
	return t.pending[:min(size, len(t.pending))]
}

// rewind serves a new decoder from the position.
func (t *trackedText) rewind() { t.served = 0 }

// advance moves the position on by size bytes.
func (t *trackedText) advance(size int) {
	passed := t.pending[:size]
	t.pending = t.pending[size:]
	t.served -= size
	if end := bytes.LastIndexByte(passed, '\n'); end >= 0 {
		t.line += countLines(passed)
		t.column = 0
		passed = passed[end+1:]
	}
	t.column += utf8.RuneCount(passed)
}

// skip moves past a token if it comes next.
func (t *trackedText) skip(token string) bool {
	found := string(t.peek(len(token))) == token
	if found {
		t.advance(len(token))
	}
	return found
}

func (t *trackedText) skipSpace() {
	t.advance(len(t.pending) - len(bytes.TrimLeft(t.pending, " \t\r\n")))
}

// padded puts as many lines and columns before text as come before the position, so that an error in it has the file's numbers.
func (t *trackedText) padded(text []byte) []byte {
	return slices.Concat(bytes.Repeat([]byte("\n"), t.line-1), bytes.Repeat([]byte(" "), t.column), text)
}
