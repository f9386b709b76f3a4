package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"unicode/utf8"

	"github.com/ninesharp/ninesharp/internal/input"
)

const byteOrderMark = "\ufeff"

// Objects yields the objects of JSON Lines or of a JSON array, and holds only one at a time.
// An object may take several lines. An error is the last thing that it yields.
func Objects(r io.Reader) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		text := &trackedText{source: input.NewReader(r), line: 1}
		s := &stream{text: text, decoder: json.NewDecoder(text)}
		for {
			item, err := s.next()
			if errors.Is(err, io.EOF) {
				return
			}
			if !yield(item, err) || err != nil {
				return
			}
		}
	}
}

// stream leaves the parsing to json.Decoder, and follows it through the text to give lines and explain errors.
type stream struct {
	decoder    *json.Decoder
	text       *trackedText
	listLine   int  // the line of the open [, or 0 outside a list
	needsComma bool // the open list has had an object
}

func (s *stream) next() (Item, error) {
	for {
		s.decoder.More() // reads as far as the next token
		s.text.skipSpace()
		switch {
		case !s.inList() && s.text.skip("["):
			_, _ = s.decoder.Token() // that bracket
			s.listLine, s.needsComma = s.text.line, false
		case s.inList() && s.text.skip("]"):
			_, _ = s.decoder.Token() // that bracket
			s.listLine, s.needsComma = 0, false
		case !s.inList() && s.text.skip(byteOrderMark): // where files were joined
			s.text.rewind()
			s.decoder = json.NewDecoder(s.text)
		default:
			return s.object()
		}
	}
}

func (s *stream) inList() bool { return s.listLine > 0 }

func (s *stream) object() (Item, error) {
	var object json.RawMessage
	err := s.decoder.Decode(&object)
	afterComma := s.needsComma && s.text.skip(",")
	s.text.skipSpace()
	if err != nil || object[0] != '{' {
		return Item{}, s.explain(err, afterComma)
	}
	if len(object) > maxItemBytes {
		return Item{}, s.explain(errTooLarge, afterComma)
	}
	if !utf8.Valid(object) {
		_, err := input.Decode(s.text.padded(object))
		return Item{}, err
	}
	item := Item{JSON: object, Line: s.text.line}
	s.text.advance(len(object))
	s.needsComma = s.inList()
	return item, nil
}

// explain says what is wrong with the text where an object should be. It returns io.EOF at the proper end of the file.
func (s *stream) explain(err error, afterComma bool) error {
	_, badSyntax := errors.AsType[*json.SyntaxError](err)
	ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	line, rest := s.text.line, s.text.pending
	switch {
	case errors.Is(err, errTooLarge):
		return errorAt(line, "this object is larger than %d MiB, or is never closed", maxItemBytes>>20)
	case err != nil && !badSyntax && !ended:
		return errorAt(line+countLines(rest), "%w", err)
	case len(rest) == 0 && s.inList():
		return errorAt(line, "the file ends before the ] of the list that starts on line %d; it may have been cut short", s.listLine)
	case len(rest) == 0:
		return io.EOF
	case rest[0] == ']' && afterComma:
		return errorAt(line, "remove the trailing comma before ]")
	case rest[0] == ',':
		return errorAt(line, "remove the comma; one goes only between the objects of a list in [ and ]")
	case rest[0] == '#', rest[0] == '/':
		return errorAt(line, "JSON has no comments")
	case rest[0] == '`':
		return errorAt(line, fenceCause)
	case rest[0] != '{':
		return s.explainOtherText()
	case s.needsComma && !afterComma:
		return errorAt(line, "a comma is missing before this object")
	}
	if !s.inList() {
		// In JSON Lines, an object that lacks its closing brace runs on into the next one.
		rest, _, _ = bytes.Cut(rest, []byte("\n{"))
	}
	return input.SyntaxError(s.text.padded(bytes.TrimSpace(rest)))
}

func (s *stream) explainOtherText() error {
	start, _, _ := bytes.Cut(s.text.peek(200), []byte("\n"))
	if err := input.RefuseBinary(start); err != nil && s.text.line == 1 {
		return err
	}
	return errorAt(s.text.line, `expected a JSON object such as {"kind":"report"}, got %.40q`, bytes.TrimSpace(start))
}
