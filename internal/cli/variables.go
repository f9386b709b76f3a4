package cli

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ninesharp/ninesharp/internal/cli/flags"
)

// scopeVariables names the variable of a flag tagged "scoped" after its command, as in NINESHARP_JOB_PURGE_ALL.
// Such a flag gives consent or changes what is stored, so a variable meant for another command must not set it.
func scopeVariables(parser *kong.Kong) error {
	for _, command := range parser.Model.Leaves(false) {
		for _, flag := range command.Flags {
			if flag.Tag.Has("scoped") {
				words := strings.Join(slices.Concat([]string{flags.EnvPrefix}, commandWords(command), []string{flag.Name}), "_")
				flag.Envs = []string{strings.ToUpper(strings.ReplaceAll(words, "-", "_"))}
				flag.Tag.Envs = flag.Envs
			}
		}
	}
	return nil
}

func commandWords(command *kong.Node) []string {
	if command.Parent == nil {
		return nil
	}
	return append(commandWords(command.Parent), command.Name)
}

// BeforeReset keeps kong from reading, and failing on, the variables of commands that were not chosen.
func (*root) BeforeReset(command *kong.Context) error {
	chosen := command.Flags()
	return kong.Visit(command.Model, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok && !slices.Contains(chosen, flag) {
			flag.Tag.Envs = nil
		}
		return next(nil)
	})
}

// commandFirst lets the flags that find the node stand before the command, where an alias puts them.
func commandFirst(args []string) []string {
	at := 0
	for at < len(args) {
		name, _, joined := strings.Cut(args[at], "=")
		if name != "--server" && name != "--token" && name != "--ca" && name != "--json" {
			return slices.Concat(args[at:at+1], args[:at], args[at+1:])
		}
		if at++; !joined && name != "--json" {
			at++
		}
	}
	return args
}
