package transfer

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

var records = []string{
	`{"tenant":{"name":"Müller & Co 😀","weight":3}}`,
	`{"job":{"id":1,"payload":{"n":12345678901234567890,"crc":"\r\n","price":1.10}}}`,
	`{"schedule":{"name":"nightly"}}`,
}

func sample() string {
	var file bytes.Buffer
	for _, record := range slices.Concat([]string{`{"ninesharp_export":{"version":1}}`}, records, []string{`{"end":{"records":3}}`}) {
		writeLine(&file, []byte(record))
	}
	return file.String()
}

func readAll(file io.Reader) (got []string, err error) {
	r, err := newReader(file)
	if err != nil {
		return nil, err
	}
	for {
		l, err := r.next()
		if errors.Is(err, io.EOF) {
			return got, nil
		}
		if err != nil {
			return got, err
		}
		got = append(got, string(l.record))
	}
}

func zipped(text string) string {
	var file bytes.Buffer
	_ = compressed(func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})(&file)
	return file.String()
}

func utf16(text string, order unicode.Endianness, mark unicode.BOMPolicy) string {
	text, _ = unicode.UTF16(order, mark).NewEncoder().String(text)
	return text
}

func asSaved() map[string]string {
	file := sample()
	crlf := strings.ReplaceAll(file, "\n", "\r\n")
	return map[string]string{
		"as written":        file,
		"byte-order mark":   "\ufeff" + file,
		"CRLF":              crlf,
		"CR":                strings.ReplaceAll(file, "\n", "\r"),
		"blank lines":       "\n \n" + strings.ReplaceAll(file, "\n", " \n\t\n"),
		"no last break":     strings.TrimSpace(file),
		"spaces":            strings.ReplaceAll(file, `":`, `": `),
		"PowerShell":        utf16(crlf, unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":          utf16(file, unicode.BigEndian, unicode.UseBOM),
		"UTF-16, no mark":   utf16(file, unicode.LittleEndian, unicode.IgnoreBOM),
		"gzip":              zipped(file),
		"gzip in two parts": zipped(file[:99]) + zipped(file[99:]),
		"gzip of UTF-16":    zipped(utf16(crlf, unicode.LittleEndian, unicode.UseBOM)),
	}
}

func TestReader_ReadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	for name, file := range asSaved() {
		if got, err := readAll(iotest.OneByteReader(strings.NewReader(file))); err != nil || !slices.Equal(got, records) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, records)
		}
	}
}

func TestReader_ReportsACutAnywhereAsTruncation(t *testing.T) {
	t.Parallel()
	for name, file := range map[string]string{
		"plain":  strings.TrimSpace(sample()),
		"gzip":   zipped(sample()),
		"UTF-16": utf16(strings.TrimSpace(sample()), unicode.LittleEndian, unicode.UseBOM),
	} {
		for size := range len(file) {
			_, err := readAll(strings.NewReader(file[:size]))
			want := "truncated"
			if size < 2*len(`{"ninesharp_export"`) {
				want = "" // too short to be known for an export, so any error will do
			}
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s cut to %d bytes: got %v, want an error with %q", name, size, err, want)
			}
		}
	}
}

func TestReader_ReportsAnyFlippedBitWithItsLine(t *testing.T) {
	t.Parallel()
	file := sample()
	for at := range len(file) - 1 {
		for bit := range 8 {
			flipped := []byte(file)
			flipped[at] ^= 1 << bit
			number := strings.Count(file[:at], "\n") + 1
			_, err := readAll(bytes.NewReader(flipped))
			want := fmt.Sprintf("damaged at line %d:", number)
			if number == 1 {
				want = "" // a damaged header may not be known for one, so any error will do
			}
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("bit %d of byte %d: got %v, want an error with %q", bit, at, err, want)
			}
		}
	}
}

func TestReader_SaysWhyAFileIsNotWhole(t *testing.T) {
	t.Parallel()
	file := sample()
	lines := strings.SplitAfter(file, "\n")
	badSum := []byte(zipped(file))
	badSum[len(badSum)-6]++
	for _, c := range []struct{ file, want string }{
		{"", "it is empty"},
		{`{"kind":"email"}`, "it is not an export"},
		{strings.Join(lines[1:], ""), "has lost its start"},
		{`{"ninesharp_export":{"version":2},"sha":"x"}`, "of version 2, and this ninesharp reads up to version 1"},
		{strings.Replace(file, lines[2], "", 1), "line 4 says that 3 records were written, and 2 come before it"},
		{strings.Replace(file, "ü", "├╝", 1), "PowerShell"},
		{strings.Replace(file, "ü", "\xfc", 1), "damaged at line 2: the byte 0xFC at column 21 is not UTF-8"},
		{file + file, "line 6 follows the end"},
		{lines[0] + file, "another export starts at line 2"},
		{lines[0] + strings.Repeat("\x00", maxLineBytes+1), "damaged at line 2: it is over 4 MiB long"},
		{string(badSum), "its gzip is corrupt"},
		{"PK\x03\x04", "unpack it first"},
	} {
		if _, err := readAll(strings.NewReader(c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %q", c.file, err, c.want)
		}
	}
}

// FuzzReader checks that what is accepted is accepted again when it is written out, and that a refusal is short.
func FuzzReader(f *testing.F) {
	for _, file := range asSaved() {
		f.Add([]byte(file))
	}
	f.Add([]byte("{\"ninesharp_export\":{}}\n{\"job\":{\"a\":[1]}}\n{\"end\":{}}"))
	f.Fuzz(func(t *testing.T, file []byte) {
		got, err := readAll(bytes.NewReader(file))
		if err != nil {
			if len(err.Error()) > 500 || errors.Is(err, io.EOF) || errors.Is(err, gzip.ErrHeader) {
				t.Fatalf("not a short, clear refusal: %q", err)
			}
			return
		}
		again := bytes.NewBufferString(`{"ninesharp_export":{"version":1}}` + "\n")
		for _, record := range got {
			writeLine(again, []byte(record))
		}
		fmt.Fprintf(again, `{"end":{"records":%d}}`, len(got))
		if second, err := readAll(again); err != nil || !slices.Equal(got, second) {
			t.Fatalf("read %q, and then %q, %v", got, second, err)
		}
	})
}
