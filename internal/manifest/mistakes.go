package manifest

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// oddSpace matches a space that YAML takes for a letter, such as the no-break space of text copied from a web page.
const oddSpace = `[\x{a0}\x{2000}-\x{200b}\x{202f}\x{205f}\x{2060}\x{3000}\x{feff}]`

const (
	oddSpaceCause = "there is a no-break or other unusual space, which YAML takes for a letter; type a plain one, or put the text in quotes"
	slashesCause  = "a comment in YAML starts with #, not //; if this is text, put it in quotes"
	fenceCause    = "remove the line with the backticks; it is Markdown"
)

var (
	misplacedSpace = regexp.MustCompile(`(^|^-|[: ,])` + oddSpace + `|` + oddSpace + `($|[#{\[])`)
	slashComment   = regexp.MustCompile(`^//\s|\s//`)
	crontabLine    = regexp.MustCompile(`^(@[a-z]+|[\d*][\d*/,-]*\s+[\d*][\d*/,-]*(\s+[\w*/,-]+){3})\s+\S`)
)

// checkPlain refuses unquoted text that has taken in what was meant as a space or a comment.
func checkPlain(node *yaml.Node) error {
	switch {
	case node.Style != 0:
		return nil
	case misplacedSpace.MatchString(node.Value):
		return errorAt(node.Line, oddSpaceCause)
	case slashComment.MatchString(node.Value):
		return errorAt(node.Line, slashesCause)
	}
	return nil
}

var (
	// These two find the mistakes that break a file's structure, and so stay out of quotes and comments.
	lineWithOddSpace = regexp.MustCompile(`^[ -]*([\w-]+: *)?` + oddSpace)
	lineWithSlashes  = regexp.MustCompile(`^([^"'#]*\s|[^#]*["'}\]]\s+)?//[^"']*$`)
)

// explainMistake looks, in a file that could not be read as YAML, for a line that shows why. It returns nil if there is none.
func explainMistake(text []byte) error {
	for i, line := range strings.Split(string(text), "\n") {
		switch {
		case strings.HasPrefix(line, "```"):
			return errorAt(i+1, fenceCause)
		case crontabLine.MatchString(line):
			return errorAt(i+1, `this looks like a crontab; expected YAML or JSON, with each rule in the "cron" of a schedule`)
		case lineWithOddSpace.MatchString(line):
			return errorAt(i+1, oddSpaceCause)
		case lineWithSlashes.MatchString(line):
			return errorAt(i+1, slashesCause)
		}
	}
	return nil
}
