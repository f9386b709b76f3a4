package listing

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/internal/input"
)

const maxDocumentBytes = 64 << 20

// Document returns the objects that a YAML or JSON file lists under a key, or at its top.
// A file with no list is refused, so that one which was cut short cannot pass for an empty list.
func Document(filename string, r io.Reader, key string) ([]Item, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxDocumentBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxDocumentBytes {
		return nil, fmt.Errorf("expected at most %d MiB; split the file, and give each part an owner of its own", maxDocumentBytes>>20)
	}
	text, err := input.Decode(data)
	if err != nil {
		return nil, err
	}
	if start := bytes.TrimSpace(text); len(start) == 0 || start[0] != '{' && start[0] != '[' {
		return fromYAML(text, key)
	}
	// YAML would read a slip in JSON, such as None, as something else.
	_, err = input.Compact(text)
	switch extension := strings.ToLower(filepath.Ext(filename)); {
	case err == nil:
		return fromJSON(text, key)
	case extension == ".yaml", extension == ".yml":
		return fromYAML(text, key)
	}
	return nil, err
}

// fromJSON keeps each object's own text, which is valid.
func fromJSON(text []byte, key string) (items []Item, err error) {
	line, counted := 1, 0
	lineAt := func(offset int) int { // of offsets that only grow
		line, counted = line+countLines(text[counted:offset]), offset
		return line
	}
	list := gjson.ParseBytes(text)
	if top := list; top.IsObject() {
		list = gjson.Result{}
		top.ForEach(func(name, value gjson.Result) bool {
			switch {
			case name.Str == key && list.Exists():
				err = faultAt(lineAt(name.Index), "%q is given more than once", key)
			case name.Str == key:
				list = value
			case !isAside(name.Str):
				err = unknownKey(lineAt(name.Index), name.Str, key)
			}
			return err == nil
		})
	}
	if err == nil && !list.IsArray() {
		err = noList(lineAt(list.Index), key)
	}
	if err != nil {
		return nil, err
	}
	list.ForEach(func(_, value gjson.Result) bool {
		items = append(items, Item{JSON: []byte(value.Raw), Line: lineAt(value.Index)})
		err = check(items[len(items)-1])
		return err == nil
	})
	return items, err
}

func check(item Item) error {
	switch {
	case item.JSON[0] != '{':
		return faultAt(item.Line, "expected an item with fields such as name, got %.40s", item.JSON)
	case len(item.JSON) > MaxItemBytes:
		return faultAt(item.Line, "this item is larger than %d MiB", MaxItemBytes>>20)
	}
	return nil
}

// isAside reports whether a key at the top is, by the custom of other tools, not for the reader.
func isAside(name string) bool { return strings.HasPrefix(name, "x-") || name == "$schema" }

func unknownKey(line int, name, key string) error {
	return faultAt(line, "unknown key %.64q; expected only %q at the top", name, key)
}

func noList(line int, key string) error {
	return faultAt(line, "expected a list under %q; write [] if there are none", key)
}
