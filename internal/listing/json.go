package listing

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"
	"unicode/utf8"

	"github.com/ninesharp/ninesharp/internal/input"
)

// Objects yields the objects of JSON Lines or of a JSON array, and holds only one at a time.
// An object may take several lines. An error is the last thing that it yields.
func Objects(r io.Reader) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		text, err := input.Stream(r)
		for s := (splitter{text: text, line: 1}); err == nil; {
			var item Item
			if item, err = s.next(); err == nil && !yield(item, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(Item{}, err)
		}
	}
}

// splitter finds where objects end. It leaves their insides to a real parser.
type splitter struct {
	text         *bufio.Reader
	line, column int // of the next character; the column counts from 0

	listLine int  // of the [ that is open, or 0
	last     rune // in a list: [ or , or the } of an object
}

func (s *splitter) next() (Item, error) {
	for {
		r, _, err := s.text.ReadRune()
		inList := s.listLine > 0
		switch {
		case errors.Is(err, io.EOF) && inList:
			return Item{}, faultAt(s.line, "the file ends before the ] of the list that starts on line %d; it may have been cut short", s.listLine)
		case errors.Is(err, io.EOF):
			return Item{}, err
		case err != nil:
			return Item{}, faultAt(s.line, "%w", err)
		case r == '\n':
			s.line, s.column = s.line+1, -1
		case r == '\ufeff': // in the middle too, where files were joined
			s.column--
		case r == ' ', r == '\t', r == '\r':
		case r == '[' && !inList:
			s.listLine, s.last = s.line, r
		case r == ']' && inList && s.last != ',':
			s.listLine = 0
		case r == ']' && inList:
			return Item{}, faultAt(s.line, "remove the trailing comma before ]")
		case r == ',' && inList && s.last == '}':
			s.last = r
		case r == ',':
			return Item{}, faultAt(s.line, "remove the comma; one goes only between the objects of a list in [ and ]")
		case r == '{' && inList && s.last == '}':
			return Item{}, faultAt(s.line, "a comma is missing before this object")
		default:
			_ = s.text.UnreadRune() // cannot fail after ReadRune
			if s.last = '}'; r != '{' {
				return Item{}, s.stray()
			}
			return s.object()
		}
		s.column++
	}
}

// stray explains a line that holds something other than an object.
func (s *splitter) stray() error {
	rest, _ := s.text.ReadSlice('\n')
	if rest[0] == '#' || rest[0] == '/' {
		return faultAt(s.line, "JSON has no comments")
	}
	return faultAt(s.line, `expected a JSON object such as {"kind":"report"}, got %.40q`, bytes.TrimSpace(rest))
}

func (s *splitter) object() (Item, error) {
	item, column := Item{Line: s.line}, s.column
	depth, quoted, escaped := 0, false, false
	for len(item.JSON) <= MaxItemBytes {
		c, err := s.text.ReadByte()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Item{}, faultAt(s.line, "%w", err)
		}
		if item.JSON = append(item.JSON, c); c == '\n' {
			s.line, s.column = s.line+1, 0
		} else if utf8.RuneStart(c) {
			s.column++
		}
		switch {
		case escaped:
			escaped = false
		case c == '"':
			quoted = !quoted
		case quoted:
			escaped = c == '\\'
		case c == '{', c == '[':
			depth++
		case c == '}', c == ']':
			depth--
		}
		if depth == 0 || quoted && c == '\n' {
			break
		}
	}
	if depth == 0 && json.Valid(item.JSON) && utf8.Valid(item.JSON) {
		return item, nil
	}
	return Item{}, s.explain(item, column)
}

func (s *splitter) explain(item Item, column int) error {
	text := item.JSON
	if end := bytes.Index(text, []byte("\n{")); end >= 0 && s.listLine == 0 {
		text = text[:end] // in JSON Lines, the rest was swallowed for want of a brace
	}
	if len(text) > MaxItemBytes {
		return faultAt(item.Line, "this object is larger than %d MiB, or is never closed", MaxItemBytes>>20)
	}
	// The padding makes the parser's position the file's.
	padding := slices.Concat(bytes.Repeat([]byte("\n"), item.Line-1), bytes.Repeat([]byte(" "), column))
	if _, err := input.Compact(append(padding, bytes.TrimSpace(text)...)); err != nil {
		return err
	}
	return faultAt(item.Line, "invalid JSON")
}
