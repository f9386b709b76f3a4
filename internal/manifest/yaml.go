package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/aliasdata"
)

func fromYAML(text []byte, key string) (items []Item, err error) {
	documents, err := parseYAML(text)
	if err != nil {
		return nil, cmp.Or(explainMistake(text), explainYAML(text, err))
	}
	if len(documents) == 0 {
		return nil, noListError(1, key)
	}
	c := &converter{budget: 2*maxItemBytes + 100*len(text)} // far more than any honest use of aliases needs
	for _, top := range documents {
		list, err := c.findList(top, key)
		if err != nil {
			return nil, cmp.Or(explainMistake(text), err)
		}
		for _, node := range list.Content {
			item, err := c.item(node)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
	}
	return items, nil
}

// parseYAML returns the top of each document that is not empty.
func parseYAML(text []byte) (tops []*yaml.Node, err error) {
	sharedAnchors, err := aliasdata.New(aliasdata.WithStream(true)) // a document may use those of an earlier one
	if err != nil {
		return nil, err
	}
	loader, err := yaml.NewLoader(bytes.NewReader(text), yaml.WithV3Defaults(), yaml.WithPlugin(sharedAnchors))
	if err != nil {
		return nil, err
	}
	for {
		var document yaml.Node
		err := loader.Load(&document)
		if errors.Is(err, io.EOF) {
			return tops, nil
		}
		if err != nil {
			return nil, err
		}
		if top := document.Content[0]; top.ShortTag() != "!!null" {
			tops = append(tops, top)
		}
	}
}

// findList returns the list under key, or at the top. Other keys may stand beside it if they define anchors.
func (c *converter) findList(top *yaml.Node, key string) (*yaml.Node, error) {
	list := top
	if top.Kind == yaml.MappingNode {
		members, err := c.members(top, 0)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(members, func(m member) bool { return m.key.Value == itemKey }) {
			return &yaml.Node{Content: []*yaml.Node{top}}, nil
		}
		for _, m := range members {
			if m.key.Value == key {
				list = resolve(m.value)
			} else if !isExtension(m.key.Value) && !definesAnchor(m.value) {
				return nil, unknownKeyError(m.key.Line, m.key.Value, key)
			}
		}
	}
	if list.Kind != yaml.SequenceNode {
		return nil, noListError(list.Line, key)
	}
	return list, nil
}

// definesAnchor looks at a value and its direct members, as in a table of shared settings.
// An anchor deeper down could be in a list whose key is misspelt.
func definesAnchor(node *yaml.Node) bool {
	hasAnchor := func(n *yaml.Node) bool { return n.Anchor != "" }
	if hasAnchor(node) {
		return true
	}
	return node.Kind == yaml.MappingNode && slices.ContainsFunc(node.Content, hasAnchor)
}

var unquotedCron = regexp.MustCompile(`cron:\s*[*@]`)

// explainYAML gives a parser's error its line, and names the usual mistakes.
func explainYAML(text []byte, err error) error {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return fmt.Errorf("invalid YAML: %w", err)
	}
	number := failure.Mark.Line
	switch {
	case failure.Stage == yaml.ReaderStage: // which counts only bytes
		number = 1 + countLines(text[:min(failure.Mark.Index, len(text))])
	case neverClosed(failure):
		number = failure.ContextMark.Line
	}
	lines := strings.Split(string(text), "\n")
	line := lines[min(max(number, 1), len(lines))-1]

	cause := failure.Message
	switch {
	case unquotedCron.MatchString(line):
		cause = "put the rule in quotes, since it starts with * or @"
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		cause = "indent with spaces, not tabs"
	case strings.Contains(cause, "expected key"), strings.Contains(cause, "'-' indicator"), strings.Contains(cause, "not allowed in this context"):
		cause += `; check the indentation, and put text that holds ": " in quotes`
	}
	return errorAt(number, "invalid YAML: %s", cause)
}

// neverClosed reports whether a closing quote, bracket or colon is missing. The parser notices that only on a later line.
func neverClosed(failure *yaml.LoadError) bool {
	return slices.Contains([]string{
		"found unexpected end of stream",
		"could not find expected ':'",
		"did not find expected ',' or '}'",
		"did not find expected ',' or ']'",
	}, failure.Message)
}
