package output

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// acts reports whether a terminal would obey a character, or reorder a line for it, rather than show it.
func acts(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Escape returns users' text as one line, with such characters written as \n, \x1b or \u202e.
func Escape(text string) string {
	return escape(text, func(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") })
}

// safeLines is safe for text whose line breaks should stay.
func safeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Escape(line)
	}
	return strings.Join(lines, "\n")
}

// EscapeJSON is safe for compact JSON, whose value it keeps. A pipe gets the same, as it may end in a terminal.
func EscapeJSON(data []byte) string {
	return escape(string(data), func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

func escape(text string, spell func(rune) string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, acts) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if acts(r) {
			b.WriteString(spell(r))
		} else {
			b.WriteRune(r) // U+FFFD for a stray byte, which could be an 8-bit control
		}
	}
	return b.String()
}
