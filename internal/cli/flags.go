package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// scopeVariables names the variable of a flag tagged "scoped" after its command, as in NINESHARP_JOB_PURGE_ALL.
// Such a flag gives consent or changes what is stored, so a variable meant for another command must not set it.
func scopeVariables(parser *kong.Kong) error {
	for _, command := range parser.Model.Leaves(false) {
		for _, flag := range command.Flags {
			if flag.Tag.Has("scoped") {
				words := strings.Join(slices.Concat([]string{envPrefix}, commandWords(command), []string{flag.Name}), "_")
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

// timesTyped counts how often a flag is on the command line.
func timesTyped(command *kong.Context, name string) (count int) {
	for _, step := range command.Path {
		if step.Flag != nil && step.Flag.Name == name {
			count++
		}
	}
	return count
}

// checkFlags refuses a flag whose second use would drop its first, and tells of those that a variable set.
// The flags that find the node are exempt: an alias or a profile is the usual way to give them.
func checkFlags(command *kong.Context, out *console) error {
	byID := slices.ContainsFunc(command.Path, func(step *kong.Path) bool { return step.Positional != nil })
	for _, flag := range command.Selected().Flags {
		group := optional(flag.Group, func(g kong.Group) string { return g.Key })
		switch times := timesTyped(command, flag.Name); {
		case group == "Node", group == "Filters" && byID:
		case times > 1 && !flag.IsCumulative():
			return usageError("--%s is given more than once, and takes one value", flag.Name)
		case times == 0 && len(flag.Envs) > 0 && os.Getenv(flag.Envs[0]) != "":
			out.note("Taking --%s from %s.", flag.Name, flag.Envs[0])
		}
	}
	return nil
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
