package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ninesharp/ninesharp/api/job"
)

// Compact decodes data as Decode does, checks that it is one JSON value, and drops
// the space between its tokens. Numbers, escapes and the order of keys stay.
func Compact(data []byte) ([]byte, error) {
	text, err := Decode(data)
	if err != nil {
		return nil, err
	}
	return compactText(text)
}

func compactText(text []byte) ([]byte, error) {
	var compact bytes.Buffer
	if json.Compact(&compact, text) != nil {
		return nil, SyntaxError(text)
	}
	return compact.Bytes(), nil
}

// SyntaxError says where and why text is not JSON. It parses the text itself, since json.Compact gives no offset.
func SyntaxError(text []byte) error {
	var syntax *json.SyntaxError
	if !errors.As(json.Unmarshal(text, new(json.RawMessage)), &syntax) {
		return invalidf("invalid JSON")
	}
	at, message := int(syntax.Offset)-1, syntax.Error()
	// The scanner feeds itself a space at the end of its input, and may complain of that.
	endsInToken := strings.HasPrefix(message, "invalid character ' '") && text[at] != ' '
	if endsInToken || strings.HasPrefix(message, "unexpected end") {
		return invalidf("invalid JSON at %s: it ends too soon; a closing quote, brace or bracket is missing", position(text, len(text)))
	}
	return invalidf("invalid JSON at %s: %s", position(text, at), likelyMistake(text, at, message))
}

// likelyMistake guesses what lies behind the scanner's message about the byte at an offset.
func likelyMistake(text []byte, at int, message string) string {
	r, _ := utf8.DecodeRune(text[at:])
	before := bytes.TrimSpace(text[:at])
	says := func(words string) bool { return strings.Contains(message, words) }
	switch {
	case says("max depth"):
		return fmt.Sprintf("expected it nested at most %d levels deep", job.MaxDepth)
	case says("in string literal"):
		return fmt.Sprintf("text in quotes holds a raw %q; escape it, or add the missing closing quote", r)
	case says("escape"):
		return `a backslash starts no valid escape; write a backslash itself as \\`
	case (r == '}' || r == ']') && bytes.HasSuffix(before, []byte(",")):
		return fmt.Sprintf("remove the trailing comma before %q", r)
	case r == '\'':
		return "JSON takes double quotes, not single quotes"
	case strings.ContainsRune("“”„‘’«»", r):
		return `JSON takes straight quotes ("), not the curly quotes of a word processor`
	case r == '`':
		return "remove the backticks; they are Markdown, not JSON"
	case bytes.HasPrefix(text[at:], []byte("NaN")) || bytes.HasPrefix(text[at:], []byte("Infinity")):
		return "JSON has no NaN or Infinity; send null, or text in quotes"
	case r == '/' || r == '#':
		return "JSON has no comments"
	case r >= utf8.RuneSelf && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)):
		return fmt.Sprintf("remove the invisible character %U", r)
	case says("after top-level value"):
		return "more follows the first value; send one JSON value, and several items as a batch"
	case len(before) == 0 && r == '@':
		return "this is a file's name, not its content"
	case says("object key string") && unicode.IsLetter(r):
		return "a field's name needs double quotes; a shell may have removed them"
	case (says("after object key:value") || says("after array element")) && strings.ContainsRune(`"{[`, r):
		return "a comma is missing"
	case len(before) == 0 && unicode.IsLetter(r):
		return `expected JSON such as {"name":"value"}, not a form, YAML or plain text`
	case says("in literal"), says("beginning of value") && unicode.IsLetter(r):
		return "text needs double quotes; the only bare words are true, false and null, in lower case"
	case r >= utf8.RuneSelf:
		return fmt.Sprintf("unexpected %q", r)
	}
	return message
}

// position gives an offset as an editor shows it.
func position(text []byte, at int) string {
	before := text[:at]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(line)+1)
}
