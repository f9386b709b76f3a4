package transfer

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"

	"github.com/ninesharp/ninesharp/internal/input"
)

// maxLineBytes is well above the longest record: a job with the most of everything is under 2 MiB.
const maxLineBytes = 4 << 20

const gzipMagic = "\x1f\x8b"

// lineScanner cuts a file into lines of UTF-8, however it was saved.
type lineScanner struct {
	*bufio.Scanner
	unterminated bool // the last line read had no line break after it
}

func newLineScanner(r io.Reader) (*lineScanner, error) {
	file := bufio.NewReader(r)
	if startsWith(file, gzipMagic) {
		unzipped, err := gzip.NewReader(file)
		if err != nil {
			return nil, err
		}
		file = bufio.NewReader(unzipped)
	}
	const zip, zstd, xz, bzip2 = "PK\x03\x04", "\x28\xb5\x2f\xfd", "\xfd7zXZ", "BZh"
	if startsWith(file, zip, zstd, xz, bzip2, gzipMagic) {
		return nil, errors.New("it is an archive, or compressed other than once with gzip; unpack it first")
	}
	if startsWith(file, "\xff\xfe\x00\x00", "\x00\x00\xfe\xff") {
		return nil, errors.New("it is UTF-32; save it as UTF-8")
	}
	s := &lineScanner{Scanner: bufio.NewScanner(input.NewReader(file))}
	s.Buffer(make([]byte, 64<<10), maxLineBytes)
	s.Split(s.split)
	return s, nil
}

func startsWith(file *bufio.Reader, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		start, _ := file.Peek(len(prefix)) // an error comes again with the first read
		return string(start) == prefix
	})
}

// split ends a line at LF, CRLF or CR.
func (s *lineScanner) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		s.unterminated = true
		return len(data), data, nil
	case end < 0:
		return 0, nil, nil
	case string(data[end:]) == "\r" && !atEOF: // an LF may follow
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}
