package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ninesharp/ninesharp/api/job"
)

// ErrBrokenUTF16 is a reader's error at half a character or half a surrogate pair.
var ErrBrokenUTF16 = errors.New("the text starts as UTF-16 but breaks off; save it as UTF-8")

// Decode returns UTF-8 or UTF-16 text as UTF-8 with no byte-order mark. It never replaces
// a character: the bytes of an older code page could stand for several, and are refused.
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(newDecoder(data), data)
	text = bytes.TrimLeft(text, "\ufeff") // some tools add a second mark
	if err := RefuseBinary(text); err != nil {
		return nil, err
	}
	switch {
	case err != nil:
		return nil, invalidf("the text starts as UTF-16 but breaks off at %s; save it as UTF-8", position(text, len(text)))
	case !utf8.Valid(text):
		at := firstInvalidByte(text)
		return nil, invalidf("the byte 0x%02X at %s is not UTF-8; save the text as UTF-8, not in a code page such as Windows-1252",
			text[at], position(text, at))
	}
	return text, nil
}

// NewReader decodes text of any length. Unlike Decode, it leaves the check of UTF-8 to its caller.
func NewReader(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	start, _ := buffered.Peek(2) // an error comes again with the first read
	return transform.NewReader(buffered, newDecoder(start))
}

// RefuseBinary names the format of decoded data whose start shows that it is not text.
func RefuseBinary(text []byte) error {
	switch {
	case bytes.HasPrefix(text, []byte("\x1f\x8b")):
		return invalidf("expected UTF-8 text, got gzip; send it uncompressed")
	case bytes.HasPrefix(text, []byte{0}):
		return invalidf("expected UTF-8 text, got UTF-32 or binary data")
	}
	return nil
}

// newDecoder follows the byte-order mark. The manual also promises UTF-16 with no mark,
// which shows as the zero byte of its first character.
func newDecoder(start []byte) transform.Transformer {
	unmarked := transform.Transformer(transform.Nop)
	switch bytes.IndexByte(start[:min(2, len(start))], 0) {
	case 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case 1:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return strictDecoder{unicode.BOMOverride(unmarked)}
}

// strictDecoder fails where x/text puts U+FFFD in place of broken UTF-16.
type strictDecoder struct{ transform.Transformer }

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	replacement := []byte("\ufffd")
	added := bytes.Count(dst[:written], replacement)
	if added == 0 {
		return written, read, err
	}
	for _, encoded := range []string{"\ufffd", "\xfd\xff", "\xff\xfd"} { // those that the text itself holds
		added -= bytes.Count(src[:read], []byte(encoded))
	}
	if added > 0 {
		return bytes.Index(dst, replacement), read, ErrBrokenUTF16
	}
	return written, read, err
}

func firstInvalidByte(text []byte) int {
	at := 0
	for {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}

// invalidf returns a problem with a text as a whole.
func invalidf(format string, args ...any) error { return job.ErrInvalid.Problem("", format, args...) }
