package admin_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/node"
)

func TestBackup_MovesJobsBetweenNodes(t *testing.T) {
	t.Parallel()
	from := newFixture(t)
	to := newFixture(t, func(cfg *node.Config) { cfg.Shards = 4 })
	id := from.submit(`k '{"price":1.10}' --key a`)
	dir := t.TempDir()
	backup := "'" + filepath.Join(dir, "backup.jsonl.gz") + "'"
	from.run("export "+backup, "Exported 1 job, 0 schedules")
	piped := from.run("export -", "Exported 1 job")
	from.wantExit(output.ExitFailure, "export '"+filepath.Join(dir, "absent", "file")+"'", "was not written")

	// The file breaks off more than a batch from its start.
	lines := strings.SplitAfter(piped, "\n")
	truncated := from.save("cut.jsonl", lines[0]+strings.Repeat(lines[1], 600))
	to.wantExit(output.ExitFailure, "import "+truncated, "truncated: it ends at line 601")
	to.run("import --check "+backup, "is whole: 1 job")
	to.wantExit(output.ExitFailure, "job get "+id, "there is no job") // neither imported it

	to.run("import "+backup, "Imported 1 job")
	to.stdin = piped
	to.run("import - --json", `"imported":0,"present":1`)
	if got, want := string(to.job(id).Payload), `{"price":1.10}`; got != want {
		t.Fatalf("got the payload %s, want %s", got, want)
	}

	from.submit("k --key b")
	to.submit("other --key b")
	from.run("export "+backup, "2 jobs")
	to.wantExit(output.ExitFailure, "import "+backup, "line 3: job ")
}
