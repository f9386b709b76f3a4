package runner

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/procfs"
)

func TestFamily_EveryDescendantIsStopped(t *testing.T) {
	t.Parallel()
	const child = `sh -c 'trap "" TERM; echo $$ >"$0.new"; mv "$0.new" "$0"; exec sleep 100' "$1" >/dev/null 2>&1`
	for name, script := range map[string]string{
		"in another group":                   `timeout 100 ` + child + `; true`,
		"in another session":                 `env -i PATH="$PATH" setsid -w ` + child + `; true`,
		"a daemon whose parent has gone":     `(setsid ` + child + ` &); sleep 100`,
		"an orphan with another environment": `(env -i PATH="$PATH" ` + child + ` &); sleep 100`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "pid")
			_ = stopOnceThereIs(t, path, shell(t, script, path))
			text, err := os.ReadFile(path)
			must(t, err)
			pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
			must(t, err)
			if process, err := procfs.NewProc(pid); err == nil {
				if stat, err := process.Stat(); err == nil && stat.State != "Z" {
					t.Errorf("process %d is still there, in the state %s", pid, stat.State)
				}
			}
		})
	}
}
