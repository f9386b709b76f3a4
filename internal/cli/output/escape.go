package output

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isControl reports whether a terminal would obey a character, or reorder a line for it, rather than show it.
func isControl(r rune) bool {
	if unicode.IsControl(r) {
		return true
	}
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Escape returns users' text as one line, with control characters written as \n, \x1b or \u202e.
func Escape(text string) string {
	return replaceControls(text, func(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") })
}

// escapeLines is Escape for text whose line breaks should stay.
func escapeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Escape(line)
	}
	return strings.Join(lines, "\n")
}

// EscapeJSON is Escape for compact JSON, and keeps its value. It is for pipes too, which may end in a terminal.
func EscapeJSON(data []byte) string {
	return replaceControls(string(data), func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

func replaceControls(text string, encode func(rune) string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isControl) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if isControl(r) {
			b.WriteString(encode(r))
		} else {
			b.WriteRune(r) // U+FFFD for a stray byte, which could be an 8-bit control
		}
	}
	return b.String()
}
