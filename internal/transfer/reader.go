package transfer

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/internal/input"
)

// line is one record of a file.
type line struct {
	number int
	name   string
	value  gjson.Result
	record []byte // compact, and without its checksum
	crc    gjson.Result
}

// reader reads a file's records, and makes sure that they are all there and as they were written.
type reader struct {
	lines  *lines
	number int // of the last line read
	header line
	counts Counts
}

func newReader(file io.Reader) (*reader, error) {
	r := &reader{}
	var err error
	if r.lines, err = newLines(file); err != nil {
		return nil, r.explain(err)
	}
	r.header, err = r.parse()
	switch got := gjson.GetBytes(bytes.TrimLeft(r.lines.Bytes(), "\ufeff"), headerName+".version"); {
	case got.Int() > version: // whose lines may have another form
		return nil, fmt.Errorf("it is of version %d, and this ninesharp reads up to version %d; use a newer release", got.Int(), version)
	case errors.Is(err, io.EOF):
		return nil, errors.New("it is empty")
	case r.header.name != headerName && !bytes.Contains(r.lines.Bytes(), []byte(headerName)) && r.lines.Err() == nil:
		return nil, fmt.Errorf(`it is not an export, or has lost its start: expected line %d to be one object with the field %q`, r.number, headerName)
	case err != nil:
		return nil, err
	case r.header.name != headerName:
		return nil, damaged(r.number, "expected it to start {%q:", headerName)
	}
	return r, r.header.verify()
}

// next returns io.EOF only after the last line of a whole file.
func (r *reader) next() (line, error) {
	l, err := r.parse()
	if errors.Is(err, io.EOF) {
		return l, fmt.Errorf(`it is truncated: it ends at line %d, and the last line of an export has the field %q`, r.number, endName)
	}
	if err == nil {
		err = l.verify()
	}
	switch {
	case err != nil:
		return l, err
	case l.name == headerName:
		return l, fmt.Errorf("it is truncated: another export starts at line %d, before the first has ended", l.number)
	case l.name == endName:
		return l, r.end(l)
	}
	r.counts.add(l.record)
	return l, nil
}

func (r *reader) end(l line) error {
	if written := l.value.Get("records"); written.Exists() && written.Int() != int64(r.counts.Records) {
		return fmt.Errorf(`it is damaged: line %d says that %d records were written, and %d come before it; if lines were taken out on purpose, make it {%q:{}}`,
			l.number, written.Int(), r.counts.Records, endName)
	}
	_, err := r.parse()
	if errors.Is(err, io.EOF) || err != nil && r.lines.Err() != nil {
		return err
	}
	return fmt.Errorf("line %d follows the end of the export; import each export from a file of its own", r.number)
}

// parse reads the next line that is not blank.
func (r *reader) parse() (line, error) {
	for r.lines.Scan() {
		r.number++
		if len(bytes.TrimSpace(bytes.TrimLeft(r.lines.Bytes(), "\ufeff"))) > 0 {
			return r.parseText(r.lines.Bytes())
		}
	}
	if err := r.lines.Err(); err != nil {
		return line{}, r.explain(err)
	}
	return line{}, io.EOF
}

func (r *reader) parseText(text []byte) (line, error) {
	compact, err := input.Compact(text)
	switch {
	case err != nil && r.lines.Err() != nil:
		return line{}, r.explain(r.lines.Err())
	case err != nil && r.lines.unended:
		return line{}, fmt.Errorf("it is truncated: it breaks off in line %d", r.number)
	case err != nil:
		return line{}, damaged(r.number, "%s", strings.Replace(err.Error(), "line 1, ", "", 1))
	}
	l, members := line{number: r.number}, 0
	if compact[0] == '{' {
		gjson.ParseBytes(compact).ForEach(func(name, value gjson.Result) bool {
			if name.Str == crcName {
				l.crc = value
			} else if members++; members == 1 {
				l.name, l.value, l.record = name.Str, value, fmt.Appendf(nil, "{%s:%s}", name.Raw, value.Raw)
			}
			return members < 2
		})
	}
	if members != 1 || !l.value.IsObject() {
		return line{}, damaged(r.number, `expected one record, such as {"job":{…}}`)
	}
	return l, nil
}

// verify accepts a line with no checksum, which is how one is changed on purpose.
func (l line) verify() error {
	if !l.crc.Exists() || l.crc.Str == checksum(l.record) {
		return nil
	}
	hint := ""
	if utf8.RuneCount(l.record) < len(l.record) {
		hint = ". PowerShell's > can garble letters outside ASCII: give export the file's name instead"
	}
	return damaged(l.number, "its checksum does not match; if it was changed on purpose, take out its %q%s", crcName, hint)
}

// explain turns a failure to read into what it says of the file.
func (r *reader) explain(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("it is truncated: its gzip breaks off at line %d", max(1, r.number))
	case corrupt, errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return damaged(max(1, r.number), "its gzip is corrupt here or before")
	case errors.Is(err, bufio.ErrTooLong):
		return damaged(r.number+1, "it is over %d MiB long, which no record is", maxLine>>20)
	}
	return err
}

func damaged(number int, format string, args ...any) error {
	return fmt.Errorf("it is damaged at line %d: %s", number, fmt.Sprintf(format, args...))
}
