// Package plainjson encodes JSON without escaping <, > and &, which keeps payloads and results byte for byte.
package plainjson

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Marshal is json.Marshal without the escaping.
func Marshal(v any) ([]byte, error) { return Append(nil, v) }

// Append adds v to b, which is returned as it was if v cannot be encoded.
func Append(b []byte, v any) ([]byte, error) {
	buf := bytes.NewBuffer(b)
	encoder := json.NewEncoder(buf)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return b, err
	}
	return buf.Bytes()[:buf.Len()-len("\n")], nil
}

// Quote returns text as a JSON string.
func Quote(text string) []byte {
	needsEscape := func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }
	if !strings.ContainsFunc(text, needsEscape) { // as most keys
		return append(append(append(make([]byte, 0, len(text)+2), '"'), text...), '"')
	}
	quoted, _ := Marshal(text) // text always encodes
	return quoted
}
