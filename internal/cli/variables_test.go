package cli

import (
	"slices"
	"testing"
)

func TestVariables_NoneConfirmsMoreThanOneCommand(t *testing.T) {
	t.Parallel()
	for _, command := range testParser(t).Model.Leaves(true) {
		for _, flag := range command.Flags {
			confirms := slices.Contains([]string{"all", "force", "prune", "yes", "again"}, flag.Name)
			if len(flag.Envs) != 1 {
				t.Errorf("--%s of %s has the variables %q, want one", flag.Name, commandWords(command), flag.Envs)
			}
			if confirms && !flag.Tag.Has("scoped") {
				t.Errorf("--%s of %s has the variable %q, want one that names the command", flag.Name, commandWords(command), flag.Envs)
			}
		}
	}
}
