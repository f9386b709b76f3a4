package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ninesharp/ninesharp/internal/cli/flags"
)

// scopeVariables names the variable of a flag tagged "scoped" after its command, as in NINESHARP_JOB_PURGE_ALL.
// Such a flag confirms something that cannot be undone, or changes what is stored,
// so a variable meant for another command must not set it.
func scopeVariables(parser *kong.Kong) error {
	for _, command := range parser.Model.Leaves(false) {
		for _, flag := range command.Flags {
			if !flag.Tag.Has("scoped") {
				continue
			}
			name := flags.EnvPrefix + "_" + strings.Join(commandWords(command), "_") + "_" + flag.Name
			flag.Envs = []string{strings.ToUpper(strings.ReplaceAll(name, "-", "_"))}
			flag.Tag.Envs = flag.Envs
		}
	}
	return nil
}

// commandWords returns a command's path, such as "job", "purge".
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

// dropEmptyVariables makes an empty variable mean the default, as it does in a Compose file or a script.
func dropEmptyVariables() {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if value == "" && strings.HasPrefix(name, flags.EnvPrefix+"_") {
			os.Unsetenv(name)
		}
	}
}
