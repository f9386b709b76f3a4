package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestCompletion_OffersCommandsFlagsAndValues(t *testing.T) {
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
