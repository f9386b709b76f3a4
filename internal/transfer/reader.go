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
	name   string // of its one field: job, schedule and so on
	value  gjson.Result
	record []byte // compact, and without its checksum
	crc    gjson.Result
}

// reader reads a file's records, and makes sure that they are all there and as they were written.
type reader struct {
	lines  *lineScanner
	number int // of the last line read
	header line
	counts Counts
}

func newReader(file io.Reader) (*reader, error) {
	r := &reader{}
	lines, err := newLineScanner(file)
	if err != nil {
		return nil, r.explain(err)
	}
	r.lines = lines
	return r, r.readHeader()
}

func (r *reader) readHeader() error {
	header, err := r.readLine()
	text := bytes.TrimLeft(r.lines.Bytes(), "\ufeff")
	// The version is checked before the line's error, since a newer one may have lines of another form.
	fileVersion := gjson.GetBytes(text, headerName+".version").Int()
	mayBeHeader := header.name == headerName || bytes.Contains(text, []byte(headerName))
	switch {
	case fileVersion > version:
		return fmt.Errorf("it is of version %d, and this ninesharp reads up to version %d; use a newer release", fileVersion, version)
	case errors.Is(err, io.EOF):
		return errors.New("it is empty")
	case !mayBeHeader && r.lines.Err() == nil:
		return fmt.Errorf(`it is not an export, or has lost its start: expected line %d to be one object with the field %q`, r.number, headerName)
	case err != nil:
		return err
	case header.name != headerName:
		return damagedError(r.number, "expected it to start {%q:", headerName)
	}
	r.header = header
	return header.verify()
}

// next returns io.EOF only after the last line of a whole file.
func (r *reader) next() (line, error) {
	l, err := r.readLine()
	if errors.Is(err, io.EOF) {
		return l, fmt.Errorf(`it is truncated: it ends at line %d, and the last line of an export has the field %q`, r.number, endName)
	}
	if err != nil {
		return l, err
	}
	if err := l.verify(); err != nil {
		return l, err
	}
	switch l.name {
	case headerName:
		return l, fmt.Errorf("it is truncated: another export starts at line %d, before the first has ended", l.number)
	case endName:
		return l, r.checkEnd(l)
	}
	r.counts.add(l.record)
	return l, nil
}

// checkEnd returns io.EOF if the last line counts the records right and nothing follows it.
func (r *reader) checkEnd(l line) error {
	written := l.value.Get("records")
	if written.Exists() && written.Int() != int64(r.counts.Records) {
		return fmt.Errorf(`it is damaged: line %d says that %d records were written, and %d come before it; if lines were taken out on purpose, make it {%q:{}}`,
			l.number, written.Int(), r.counts.Records, endName)
	}
	_, err := r.readLine()
	readFailed := err != nil && r.lines.Err() != nil
	if readFailed || errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("line %d follows the end of the export; import each export from a file of its own", r.number)
}

// readLine reads the next line that is not blank.
func (r *reader) readLine() (line, error) {
	for r.lines.Scan() {
		r.number++
		if len(bytes.TrimSpace(bytes.TrimLeft(r.lines.Bytes(), "\ufeff"))) > 0 {
			return r.parseLine(r.lines.Bytes())
		}
	}
	if err := r.lines.Err(); err != nil {
		return line{}, r.explain(err)
	}
	return line{}, io.EOF
}

func (r *reader) parseLine(text []byte) (line, error) {
	compact, err := input.Compact(text)
	switch {
	case err != nil && r.lines.Err() != nil:
		return line{}, r.explain(r.lines.Err())
	case err != nil && r.lines.unterminated:
		return line{}, fmt.Errorf("it is truncated: it breaks off in line %d", r.number)
	case err != nil:
		return line{}, damagedError(r.number, "%s", strings.Replace(err.Error(), "line 1, ", "", 1))
	}
	l := line{number: r.number}
	fields := 0 // other than the checksum
	if compact[0] == '{' {
		gjson.ParseBytes(compact).ForEach(func(name, value gjson.Result) bool {
			if name.Str == crcName {
				l.crc = value
				return true
			}
			fields++
			l.name, l.value = name.Str, value
			l.record = fmt.Appendf(nil, "{%s:%s}", name.Raw, value.Raw)
			return fields == 1
		})
	}
	if fields != 1 || !l.value.IsObject() {
		return line{}, damagedError(r.number, `expected one record, such as {"job":{…}}`)
	}
	return l, nil
}

// verify accepts a line with no checksum, which is how one is changed on purpose.
func (l line) verify() error {
	if !l.crc.Exists() || l.crc.Str == checksum(l.record) {
		return nil
	}
	hint := ""
	if allASCII := utf8.RuneCount(l.record) == len(l.record); !allASCII {
		hint = ". PowerShell's > can garble letters outside ASCII: give export the file's name instead"
	}
	return damagedError(l.number, "its checksum does not match; if it was changed on purpose, take out its %q%s", crcName, hint)
}

// explain says what a failure to read means for the file.
func (r *reader) explain(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("it is truncated: its gzip breaks off at line %d", max(1, r.number))
	case corrupt, errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return damagedError(max(1, r.number), "its gzip is corrupt here or before")
	case errors.Is(err, input.ErrBrokenUTF16):
		return fmt.Errorf("it is truncated or damaged: its UTF-16 breaks off at line %d", max(1, r.number))
	case errors.Is(err, bufio.ErrTooLong):
		return damagedError(r.number+1, "it is over %d MiB long, which no record is", maxLineBytes>>20)
	}
	return err
}

func damagedError(number int, format string, args ...any) error {
	return fmt.Errorf("it is damaged at line %d: %s", number, fmt.Sprintf(format, args...))
}
