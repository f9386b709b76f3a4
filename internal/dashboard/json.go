package dashboard

import (
	"bytes"
	"encoding/json"
	"regexp"
)

// Indenting multiplies the size of deep JSON, and colouring that of any. Past these sizes it is shown as it is.
const (
	mostToIndent = 32 << 10
	mostIndented = 128 << 10
	mostToColour = 16 << 10
)

// jsonToken matches a string with any colon after it, or a number, true, false or null.
var jsonToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?|[-\w.+]+`)

// given reports whether there is a value to show.
func given(data json.RawMessage) bool { return len(data) > 0 && string(data) != "null" }

// indent changes only the space between tokens, so numbers, escapes and the order of keys stay as they were sent.
func indent(data json.RawMessage) string {
	var out bytes.Buffer
	if len(data) > mostToIndent || json.Indent(&out, data, "", "  ") != nil || out.Len() > mostIndented {
		return string(data)
	}
	return out.String()
}

// fragment is a run of JSON text, with the class that colours it, if any.
type fragment struct{ Class, Text string }

func highlight(data json.RawMessage) []fragment {
	text := indent(data)
	if len(text) > mostToColour {
		return []fragment{{Text: text}}
	}
	var fragments []fragment
	done := 0
	for _, at := range jsonToken.FindAllStringIndex(text, -1) {
		class, end := "atom", at[1]
		switch text[end-1] {
		case ':':
			class, end = "name", end-1
		case '"':
			class = "text"
		}
		fragments = append(fragments, fragment{Text: text[done:at[0]]}, fragment{class, text[at[0]:end]})
		done = end
	}
	return append(fragments, fragment{Text: text[done:]})
}
