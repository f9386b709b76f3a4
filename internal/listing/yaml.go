package listing

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

func fromYAML(text []byte, key string) (items []Item, err error) {
	documents, err := parseYAML(text)
	if err != nil {
		return nil, explainYAML(text, err)
	}
	if len(documents) == 0 {
		return nil, noList(1, key)
	}
	c := &converter{budget: 2*MaxItemBytes + 100*len(text)}
	for _, top := range documents {
		list, err := c.listOf(top, key)
		if err != nil {
			return nil, err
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
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return tops, nil
		} else if err != nil {
			return nil, err
		}
		if top := document.Content[0]; top.ShortTag() != "!!null" {
			tops = append(tops, top)
		}
	}
}

// listOf lets other keys stand beside the list if they define anchors.
func (c *converter) listOf(top *yaml.Node, key string) (*yaml.Node, error) {
	list := top
	if top.Kind == yaml.MappingNode {
		pairs, err := c.pairs(top, 0)
		if err != nil {
			return nil, err
		}
		for _, p := range pairs {
			if p.key.Value == key {
				list = resolve(p.value)
			} else if !isAside(p.key.Value) && !definesAnchor(p.value) {
				return nil, unknownKey(p.key.Line, p.key.Value, key)
			}
		}
	}
	if list.Kind != yaml.SequenceNode {
		return nil, noList(list.Line, key)
	}
	return list, nil
}

// definesAnchor looks one level down, as far as a table of shared settings goes. Deeper, it could be a misspelt list.
func definesAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || node.Kind == yaml.MappingNode && slices.ContainsFunc(node.Content, func(n *yaml.Node) bool { return n.Anchor != "" })
}

var (
	parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
	bareCron     = regexp.MustCompile(`cron:\s*[*@]`)
)

// explainYAML finds the first line with which the text fails in that way.
// The parser gives no line for some faults, and for others that of the enclosing block.
func explainYAML(text []byte, err error) error {
	lines := bytes.SplitAfter(text, []byte("\n"))
	at := sort.Search(len(lines)-1, func(i int) bool {
		_, early := parseYAML(bytes.Join(lines[:i+1], nil))
		return early != nil && early.Error() == err.Error()
	})
	cause := parserPrefix.ReplaceAllString(err.Error(), "")
	switch line := lines[at]; {
	case bareCron.Match(line):
		cause = "put the rule in quotes, since it starts with * or @"
	case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
		cause = "indent with spaces, not tabs"
	case strings.Contains(cause, "expected key"), strings.Contains(cause, "'-' indicator"), strings.Contains(cause, "not allowed in this context"):
		cause += `; check the indentation, and put text that holds ": " in quotes`
	}
	return faultAt(at+1, "invalid YAML: %s", cause)
}
