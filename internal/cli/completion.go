package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ninesharp/ninesharp/internal/cli/flags"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

// Each script asks the program for the candidates, so it never goes out of date. With none, it offers files.
const (
	bashScript = `_ninesharp() {
  local IFS=$'\n' word=${COMP_WORDS[COMP_CWORD]} before=("${COMP_WORDS[@]:1:COMP_CWORD-1}")
  [[ $word == = ]] && word=
  COMPREPLY=($("$1" __complete -- "${before[@]}" "$word" 2>/dev/null))
  COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
}
complete -o default -F _ninesharp ninesharp
`
	zshScript = `#compdef ninesharp
_ninesharp() {
  local -a found=(${(f)"$(${words[1]} __complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  found=("${(@)found/$'\t'/:}")
  if (( $#found )); then _describe ninesharp found; else _files; fi
}
if [[ $funcstack[1] == _ninesharp ]]; then _ninesharp "$@"; else compdef _ninesharp ninesharp; fi
`
	fishScript = `function __ninesharp
  set -l words (commandline -opc)
  set -l word (commandline -ct)
  set -l found ($words[1] __complete -- $words[2..] "$word" 2>/dev/null)
  if set -q found[1]; printf '%s\n' $found; else; __fish_complete_path "$word"; end
end
complete -c ninesharp -f -a '(__ninesharp)'
`
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCommand) Help() string {
	return output.Examples("completion bash > ~/.local/share/bash-completion/completions/ninesharp",
		`completion zsh > "${fpath[1]}/_ninesharp"`, "completion fish > ~/.config/fish/completions/ninesharp.fish")
}

func (c *completionCommand) Run(out *output.Console) error {
	scripts := map[string]string{"bash": bashScript, "zsh": zshScript, "fish": fishScript}
	_, err := fmt.Fprint(out.Stdout, scripts[c.Shell])
	return err
}

// completeCommand is what the scripts call. It prints the candidates for the last word, each on a line, with a tab before its description.
type completeCommand struct {
	Words []string `arg:""`
}

func (c *completeCommand) Run(command *kong.Context, out *output.Console) error {
	before, word := c.Words[:len(c.Words)-1], c.Words[len(c.Words)-1]
	for _, candidate := range candidates(command.Model.Node, before, word) {
		if strings.HasPrefix(candidate, word) {
			fmt.Fprintln(out.Stdout, candidate)
		}
	}
	return nil
}

// candidates returns what may follow the words before the one being typed.
func candidates(root *kong.Node, before []string, word string) []string {
	if slices.Contains(before, "--") {
		return nil
	}
	command, needsValue := follow(root, before)
	name, _, hasValue := strings.Cut(word, "=")
	var found []string
	switch {
	case needsValue != nil:
		return flagChoices(needsValue, "")
	case hasValue:
		return flagChoices(flags.Find(command, name), name+"=")
	case strings.HasPrefix(word, "-"):
		for _, flag := range slices.Concat(command.AllFlags(true)...) {
			found = append(found, "--"+flag.Name+"\t"+flag.Help)
		}
	case len(command.Positional) > 0 && command.Positional[0].Enum != "":
		return command.Positional[0].EnumSlice()
	}
	for _, child := range command.Children {
		if !child.Hidden {
			found = append(found, child.Name+"\t"+child.Help)
		}
	}
	return found
}

// follow returns the command that some words name, and their last flag if it still needs its value.
func follow(root *kong.Node, words []string) (command *kong.Node, needsValue *kong.Flag) {
	command = root
	for _, word := range words {
		flag := flags.Find(command, word)
		child := slices.IndexFunc(command.Children, func(n *kong.Node) bool { return n.Name == word })
		switch {
		case word == "=": // bash splits --flag=value into three words
		case needsValue != nil:
			needsValue = nil
		case flag != nil && !flag.IsBool():
			needsValue = flag
		case child >= 0:
			command = command.Children[child]
		}
	}
	return command, needsValue
}

// flagChoices reads a placeholder such as high|normal|low, or the tag "choices" where that would be too long.
func flagChoices(flag *kong.Flag, prefix string) (choices []string) {
	if flag == nil {
		return nil
	}
	if list := cmp.Or(flag.Tag.Get("choices"), flag.PlaceHolder); strings.Contains(list, "|") {
		for choice := range strings.SplitSeq(list, "|") {
			choices = append(choices, prefix+choice)
		}
	}
	return choices
}
