package input

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/ninesharp/ninesharp/api/job"
)

// Decode returns text as UTF-8 with no byte-order mark. It takes UTF-8, and
// UTF-16 as Windows PowerShell saves it. It never replaces a character: the
// bytes of an older code page could stand for several, and are refused.
func Decode(data []byte) ([]byte, error) {
	order, err := sniff(data)
	if err != nil {
		return nil, err
	}
	if order != nil {
		var rest []byte
		if data, rest = fromUTF16(data, order); len(rest) > 0 {
			return nil, job.ErrInvalid.Problem("", "the text starts as UTF-16 but breaks off at %s; save it as UTF-8", position(data, len(data)))
		}
	}
	data = bytes.TrimLeft(data, "\ufeff")
	if utf8.Valid(data) {
		return data, nil
	}
	for at := 0; ; {
		r, size := utf8.DecodeRune(data[at:])
		if r == utf8.RuneError && size == 1 {
			return nil, job.ErrInvalid.Problem("", "the byte 0x%02X at %s is not UTF-8; save the text as UTF-8, not in a code page such as Windows-1252",
				data[at], position(data, at))
		}
		at += size
	}
}

// sniff returns the byte order of text that starts as UTF-16, or nil for UTF-8.
func sniff(data []byte) (binary.ByteOrder, error) {
	starts := func(prefix string) bool { return len(data) >= len(prefix) && string(data[:len(prefix)]) == prefix }
	switch {
	case starts("\x1f\x8b"):
		return nil, job.ErrInvalid.Problem("", "expected UTF-8 text, got gzip; send it uncompressed")
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00"):
		return nil, job.ErrInvalid.Problem("", "expected UTF-8 text, got UTF-32 or binary data")
	case starts("\xff\xfe"), len(data) > 1 && data[1] == 0:
		return binary.LittleEndian, nil
	case starts("\xfe\xff"), starts("\x00"):
		return binary.BigEndian, nil
	}
	return nil, nil
}

// fromUTF16 decodes up to the first character that is broken or not whole.
func fromUTF16(data []byte, order binary.ByteOrder) (text, rest []byte) {
	text = make([]byte, 0, len(data)/2)
	for len(data) >= 2 {
		r, size := rune(order.Uint16(data)), 2
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			if r, size = utf16.DecodeRune(r, rune(order.Uint16(data[2:]))), 4; r == utf8.RuneError {
				break
			}
		}
		text, data = utf8.AppendRune(text, r), data[size:]
	}
	return text, data
}

func blank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }
