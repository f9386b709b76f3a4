package transfer

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
)

// maxLine is well above the longest record: a job with the most of everything is under 2 MiB.
const maxLine = 4 << 20

// lines cuts a file into lines of UTF-8, however it was saved.
type lines struct {
	*bufio.Scanner
	unended bool // the last line read had no line break after it
}

func newLines(r io.Reader) (*lines, error) {
	in := bufio.NewReader(r)
	starts := func(prefix string) bool {
		head, _ := in.Peek(len(prefix)) // an error comes again with the first read
		return string(head) == prefix
	}
	if starts("\x1f\x8b") {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return nil, err
		}
		in = bufio.NewReader(unzipped)
	}
	var text io.Reader = in
	switch {
	case starts("PK\x03\x04"), starts("\x28\xb5\x2f\xfd"), starts("\xfd7zXZ"), starts("BZh"), starts("\x1f\x8b"):
		return nil, errors.New("it is an archive, or compressed other than once with gzip; unpack it first")
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return nil, errors.New("it is UTF-32; save it as UTF-8")
	case starts("\xff\xfe"), starts("{\x00"):
		text = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(in)
	case starts("\xfe\xff"), starts("\x00{"):
		text = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(in)
	}
	l := &lines{Scanner: bufio.NewScanner(text)}
	l.Buffer(make([]byte, 64<<10), maxLine)
	l.Split(l.split)
	return l, nil
}

// split ends a line at LF, CRLF or CR.
func (l *lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		l.unended = true
		return len(data), data, nil
	case end < 0, data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}
