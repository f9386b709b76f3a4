package manifest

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

// itemKey tells a schedule that stands alone from an object with a list in it.
const itemKey = "cron"

// Document returns the objects that a YAML or JSON file lists under a key, or at its top. It also takes
// one schedule after another, as the commands print them.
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
	start := bytes.TrimSpace(text)
	extension := strings.ToLower(filepath.Ext(filename))
	if extension == ".json" && bytes.HasPrefix(start, []byte("/")) {
		return nil, input.SyntaxError(text) // a comment
	}
	if !bytes.HasPrefix(start, []byte("{")) && !bytes.HasPrefix(start, []byte("[")) {
		return fromYAML(text, key)
	}
	if gjson.GetBytes(start, itemKey).Exists() && start[0] == '{' {
		return fromObjects(text)
	}
	_, err = input.Compact(text)
	if err == nil {
		return fromJSON(text, key)
	}
	// YAML would read a mistake in JSON, such as None, as something else. Only the file's name can ask for that.
	if extension == ".yaml" || extension == ".yml" {
		return fromYAML(text, key)
	}
	return nil, err
}

func fromObjects(text []byte) (items []Item, err error) {
	for item, err := range Objects(bytes.NewReader(text)) {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// fromJSON takes valid JSON, and keeps each object's own text.
func fromJSON(text []byte, key string) ([]Item, error) {
	list, err := findJSONList(text, key)
	if err != nil {
		return nil, err
	}
	var items []Item
	line, offset := 1, 0
	list.ForEach(func(_, value gjson.Result) bool {
		line += countLines(text[offset:value.Index])
		offset = value.Index
		item := Item{JSON: []byte(value.Raw), Line: line}
		items = append(items, item)
		err = checkItem(item)
		return err == nil
	})
	return items, err
}

func findJSONList(text []byte, key string) (list gjson.Result, err error) {
	lineOf := func(value gjson.Result) int { return 1 + countLines(text[:value.Index]) }
	top := gjson.ParseBytes(text)
	if top.IsArray() {
		return top, nil
	}
	top.ForEach(func(name, value gjson.Result) bool {
		switch {
		case name.Str == key && list.Exists():
			err = errorAt(lineOf(name), "%q is given more than once", key)
		case name.Str == key:
			list = value
		case !isExtension(name.Str):
			err = unknownKeyError(lineOf(name), name.Str, key)
		}
		return err == nil
	})
	if err == nil && !list.IsArray() {
		err = noListError(lineOf(list), key)
	}
	return list, err
}

func checkItem(item Item) error {
	switch {
	case item.JSON[0] != '{':
		return errorAt(item.Line, "expected an item with fields such as name, got %.40s", item.JSON)
	case len(item.JSON) > maxItemBytes:
		return errorAt(item.Line, "this item is larger than %d MiB", maxItemBytes>>20)
	}
	return nil
}

// isExtension reports whether a key at the top is one that tools ignore by convention.
func isExtension(name string) bool { return strings.HasPrefix(name, "x-") || name == "$schema" }

func unknownKeyError(line int, name, key string) error {
	return errorAt(line, "unknown key %.64q; expected only %q at the top", name, key)
}

func noListError(line int, key string) error {
	return errorAt(line, "expected a list under %q; write [] if there are none", key)
}
