package input

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// Stream is Decode for text of any length. It leaves byte-order marks, and the check of UTF-8, to its reader.
func Stream(r io.Reader) (*bufio.Reader, error) {
	const size = 64 << 10
	source := bufio.NewReaderSize(r, size)
	start, err := source.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	order, err := sniff(start)
	if order == nil {
		return source, err
	}
	return bufio.NewReaderSize(&utf16Reader{source: source, order: order}, size), nil
}

type utf16Reader struct {
	source *bufio.Reader
	order  binary.ByteOrder
	text   []byte
}

func (r *utf16Reader) Read(p []byte) (int, error) {
	if len(r.text) == 0 {
		data, err := r.source.Peek(r.source.Size())
		if len(data) == 0 || err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		text, rest := fromUTF16(data, r.order)
		if r.text = text; len(text) == 0 {
			return 0, errors.New("the text starts as UTF-16 but breaks off; save it as UTF-8")
		}
		_, _ = r.source.Discard(len(data) - len(rest)) // they are in the buffer
	}
	n := copy(p, r.text)
	r.text = r.text[n:]
	return n, nil
}
