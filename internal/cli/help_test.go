package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

var exampleLine = regexp.MustCompile(`(?m)^ *ninesharp (.*)$`)

// testParser returns one that is good for one command line, since kong remembers which flags were set.
func testParser(t *testing.T) *kong.Kong { return newParser(t.Context(), &output.Console{}, new(bool)) }

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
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
			if parsed, err := testParser(t).Parse(words(example[1])); err != nil || !slices.Equal(commandWords(parsed.Selected()), path) {
				t.Errorf("%s has the example %q: %v", path, example[1], err)
			}
		}
	}
}

func TestTheManualShowsEveryCommandAndItsExamplesParse(t *testing.T) {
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
		if path := commandWords(command); path[0] != "bench" && !strings.Contains(string(manual), "`"+strings.Join(path, " ")) {
			t.Errorf("the manual leaves out %s", path)
		}
	}
}

func TestNoVariableGivesConsentForMoreThanOneCommand(t *testing.T) {
	t.Parallel()
	for _, command := range testParser(t).Model.Leaves(true) {
		for _, flag := range command.Flags {
			consent := slices.Contains([]string{"all", "force", "prune", "yes", "again"}, flag.Name)
			if len(flag.Envs) != 1 || consent && !flag.Tag.Has("scoped") {
				t.Errorf("--%s of %s has the variables %q", flag.Name, commandWords(command), flag.Envs)
			}
		}
	}
}

func TestShellsCompleteCommandsFlagsAndValues(t *testing.T) {
	t.Parallel()
	// Each script prints the candidates for the line in $LINE. Outside a terminal, zsh has nowhere to show them.
	for shell, script := range map[string]string{
		"bash": `eval "$(ninesharp completion bash)"; COMP_WORDS=(${LINE/=/ = }); COMP_CWORD=$((${#COMP_WORDS[@]}-1)); _ninesharp ninesharp; printf '%s\n' "${COMPREPLY[@]}"`,
		"zsh":  `compdef() {}; _describe() { print -l -- ${(P)2} }; eval "$(ninesharp completion zsh)"; words=(${=LINE}); CURRENT=$#words; _ninesharp`,
		"fish": `ninesharp completion fish | source; complete -C "$LINE"`,
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			testbed.Program(t, shell)
			path := "PATH=" + filepath.Dir(testbed.Binary(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
			for line, want := range map[string]string{
				"sch": "schedule", "job --server job rep": "replay", "job replay --sp": "--spread", "job list --tok": "--token",
				"job list --state de": "dead", "job submit a --priority=h": "high", "completion f": "fish",
			} {
				cmd := exec.CommandContext(t.Context(), shell, "-c", script)
				cmd.Env = append(os.Environ(), path, "HOME="+t.TempDir(), "LINE=ninesharp "+line)
				printed, err := cmd.CombinedOutput()
				if !regexp.MustCompile(`^(--priority=)?`+want+`([\t:].*)?\n$`).Match(printed) || err != nil {
					t.Errorf("%s: got %q, %v; want only %s", line, printed, err, want)
				}
			}
		})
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
