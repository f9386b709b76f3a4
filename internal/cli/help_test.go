package cli

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/ninesharp/ninesharp/internal/cli/output"
)

var exampleLine = regexp.MustCompile(`(?m)^ *ninesharp (.*)$`)

// testParser returns a parser that is good for one command line, since kong remembers which flags were set.
func testParser(t *testing.T) *kong.Kong { return newParser(t.Context(), &output.Console{}, new(bool)) }

func TestHelp_EveryCommandHasExamplesThatParse(t *testing.T) {
	t.Parallel()
	for _, command := range testParser(t).Model.Leaves(true) {
		path := commandWords(command)
		if path[0] == "bench" || path[0] == "version" {
			continue
		}
		found := exampleLine.FindAllStringSubmatch(command.Detail, -1)
		if len(found) == 0 {
			t.Errorf("%s has no example", path)
		}
		for _, example := range found {
			parsed, err := testParser(t).Parse(words(example[1]))
			if err != nil {
				t.Errorf("%s has the example %q: %v", path, example[1], err)
			} else if got := commandWords(parsed.Selected()); !slices.Equal(got, path) {
				t.Errorf("%s has the example %q, which runs %s", path, example[1], got)
			}
		}
	}
}

func TestManual_ShowsEveryCommandWithExamplesThatParse(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, example := range exampleLine.FindAllStringSubmatch(string(manual), -1) {
		if _, err := testParser(t).Parse(words(example[1])); err != nil {
			t.Errorf("%q: %v", example[1], err)
		}
	}
	for _, command := range testParser(t).Model.Leaves(true) {
		path := commandWords(command)
		if path[0] != "bench" && !strings.Contains(string(manual), "`"+strings.Join(path, " ")) {
			t.Errorf("the manual leaves out %s", path)
		}
	}
}

var shellWords = regexp.MustCompile(`'[^']*'|\S+`)

// words splits a command as a shell would, up to any pipe, redirection or comment.
func words(line string) (args []string) {
	for _, word := range shellWords.FindAllString(line, -1) {
		if word == "|" || word == ">" || word == "#" {
			break
		}
		args = append(args, strings.Trim(word, "'"))
	}
	return args
}
