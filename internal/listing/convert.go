package listing

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/plainjson"
)

// maxDepth ends an anchor that holds itself, and leaves a payload that is merely too deep for the node to refuse.
const maxDepth = 2 * job.MaxDepth

// converter writes YAML as JSON from the text of its scalars, so keys keep their order and numbers their digits.
type converter struct {
	budget int // the bytes that aliases may still grow to
	out    *bytes.Buffer
	lines  map[string]int
}

// place is where in an item a value stands.
type place struct {
	path    string // such as "job.backoff"; it stops growing at the payload
	payload bool
	depth   int
}

type pair struct{ key, value *yaml.Node }

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (c *converter) item(node *yaml.Node) (Item, error) {
	c.out, c.lines = new(bytes.Buffer), map[string]int{}
	if err := c.value(node, place{}); err != nil {
		return Item{}, err
	}
	item := Item{JSON: c.out.Bytes(), Line: node.Line, lines: c.lines}
	return item, check(item)
}

func (c *converter) spend(node *yaml.Node, depth int) error {
	const perNode = 8
	if c.budget -= perNode + len(node.Value); c.budget < 0 || depth > maxDepth {
		return faultAt(node.Line, "this nests too deep or grows too large; look for an anchor that is used within itself")
	}
	return nil
}

func (c *converter) value(node *yaml.Node, at place) error {
	node = resolve(node)
	if err := c.spend(node, at.depth); err != nil {
		return err
	}
	at.depth++
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.MappingNode && tag == "!!map":
		return c.mapping(node, at)
	case node.Kind == yaml.SequenceNode && tag == "!!seq":
		c.out.WriteByte('[')
		for i, child := range node.Content {
			if i > 0 {
				c.out.WriteByte(',')
			}
			if err := c.value(child, at); err != nil {
				return err
			}
		}
		return c.out.WriteByte(']')
	case node.Kind == yaml.ScalarNode && slices.Contains([]string{"!!str", "!!null", "!!bool", "!!int", "!!float", "!!timestamp", "!!merge"}, tag):
		return c.scalar(node, at)
	default:
		return faultAt(node.Line, "the tag %.64s has no meaning here; if it is text, put it in quotes", tag)
	}
}

func (c *converter) mapping(node *yaml.Node, at place) error {
	pairs, err := c.pairs(node, at.depth)
	if err != nil {
		return err
	}
	c.out.WriteByte('{')
	for i, p := range pairs {
		if i > 0 {
			c.out.WriteByte(',')
		}
		inner := at
		if !at.payload {
			inner.path = strings.TrimPrefix(at.path+"."+p.key.Value, ".")
			inner.payload = inner.path == "job.payload"
			c.lines[inner.path] = p.key.Line
		}
		c.text(p.key.Value)
		c.out.WriteByte(':')
		if err := c.value(p.value, inner); err != nil {
			return err
		}
	}
	return c.out.WriteByte('}')
}

// pairs returns a mapping's members in order. Those that << brings in give way to its own, and to earlier ones.
func (c *converter) pairs(node *yaml.Node, depth int) (pairs []pair, err error) {
	taken := map[string]bool{}
	for members := range slices.Chunk(node.Content, 2) {
		key := resolve(members[0])
		if err := c.spend(key, depth); err != nil {
			return nil, err
		}
		switch {
		case key.Kind != yaml.ScalarNode:
			return nil, faultAt(key.Line, "expected a name before the colon; put text that starts with { or [ in quotes")
		case taken[key.Value]:
			return nil, faultAt(key.Line, "%.64q is given more than once", key.Value)
		}
		taken[key.Value] = true
	}
	for members := range slices.Chunk(node.Content, 2) {
		key := resolve(members[0])
		if key.ShortTag() != "!!merge" {
			pairs = append(pairs, pair{key, members[1]})
			continue
		}
		merged, err := c.merged(resolve(members[1]), depth+1)
		if err != nil {
			return nil, err
		}
		for _, p := range merged {
			if !taken[p.key.Value] {
				taken[p.key.Value], pairs = true, append(pairs, p)
			}
		}
	}
	return pairs, nil
}

// merged returns the members of the mapping, or of the list of them, that follows <<.
func (c *converter) merged(node *yaml.Node, depth int) (all []pair, err error) {
	sources := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		sources = node.Content
	}
	for _, source := range sources {
		if err := c.spend(source, depth); err != nil {
			return nil, err
		}
		if resolve(source).Kind != yaml.MappingNode {
			return nil, faultAt(source.Line, "expected << to be followed by fields, as in <<: *defaults")
		}
		pairs, err := c.pairs(resolve(source), depth)
		if err != nil {
			return nil, err
		}
		all = append(all, pairs...)
	}
	return all, nil
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// scalar writes all but a payload's scalars as text, since a node reads numbers from text but not names from numbers.
func (c *converter) scalar(node *yaml.Node, at place) error {
	tag, word := node.ShortTag(), strings.ToLower(node.Value)
	switch {
	case tag == "!!null":
		c.out.WriteString("null")
	case at.path == "paused" && (word == "yes" || word == "on"):
		c.out.WriteString("true")
	case at.path == "paused" && (word == "no" || word == "off"):
		c.out.WriteString("false")
	case !at.payload:
		c.text(node.Value)
	case tag == "!!bool" && (word == "true" || word == "false"):
		c.out.WriteString(word)
	case jsonNumber.MatchString(node.Value) && (node.Style == 0 || tag != "!!str"):
		c.out.WriteString(node.Value)
	case tag == "!!int", tag == "!!float", tag == "!!bool":
		return faultAt(node.Line, "%.64s is ambiguous in a payload; put it in quotes if it is text, or write it as JSON would, as in 7 or 0.5", node.Value)
	default:
		c.text(node.Value)
	}
	return nil
}

func (c *converter) text(s string) { c.out.Write(plainjson.Quote(s)) }
