//go:build unix

package serve_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/internal/cli"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

const format1 = "../../store/testdata/format1/"

// transfer runs a command against the node, and returns its standard printed.
func (s *served) transfer(stdin io.Reader, status int, says string, args ...string) string {
	s.t.Helper()
	var stdout, stderr strings.Builder
	got := cli.Run(s.t.Context(), append(args, "--server", s.url), &output.Console{Stdin: stdin, Stdout: &stdout, Stderr: &stderr})
	if got != status || !strings.Contains(stdout.String()+stderr.String(), says) {
		s.t.Fatalf("%s: got status %d, want %d and %q in:\n%.500s%s", args, got, status, says, &stdout, &stderr)
	}
	return stdout.String()
}

func TestExportAndImportMoveJobsBetweenNodes(t *testing.T) {
	t.Parallel()
	from, to, dir := startServe(t, t.TempDir()), startServe(t, t.TempDir(), "NINESHARP_SHARDS=4"), t.TempDir()
	id, err := from.post(`{"kind":"k","key":"a","payload":{"price":1.10}}`)
	from.must(err)
	whole, cut := filepath.Join(dir, "backup.jsonl.gz"), filepath.Join(dir, "cut.jsonl")
	from.transfer(nil, output.ExitOK, "Exported 1 job, 0 schedules", "export", whole)
	piped := from.transfer(nil, output.ExitOK, "Exported 1 job", "export", "-")
	from.transfer(nil, output.ExitFailure, "was not written", "export", filepath.Join(dir, "absent", "file"))

	// The fault is batches away from the start.
	lines := strings.SplitAfter(piped, "\n")
	from.must(os.WriteFile(cut, []byte(lines[0]+strings.Repeat(lines[1], 600)), 0o600))
	to.transfer(nil, output.ExitFailure, "truncated: it ends at line 601", "import", cut)
	to.transfer(nil, output.ExitOK, "is whole: 1 job", "import", "--check", whole)
	if _, err := to.client().Get(t.Context(), id); err == nil {
		t.Fatal("a truncated file, or a check, imported a job")
	}

	to.transfer(nil, output.ExitOK, "Imported 1 job", "import", whole)
	to.transfer(strings.NewReader(piped), output.ExitOK, `"imported":0,"present":1`, "import", "-", "--json")
	if j, err := to.client().Get(t.Context(), id); err != nil || string(j.Payload) != `{"price":1.10}` {
		t.Fatalf("got %+v, %v", j, err)
	}

	_, err = from.post(`{"kind":"k","key":"b"}`)
	from.must(err)
	_, err = to.post(`{"kind":"other","key":"b"}`)
	to.must(err)
	from.transfer(nil, output.ExitOK, "2 jobs", "export", whole)
	to.transfer(nil, output.ExitFailure, "line 3: job ", "import", whole)
}

func TestADataDirectoryOfFormat1IsServed(t *testing.T) {
	t.Parallel()
	for name, env := range map[string][]string{"miniredis": {withoutRedis}, "redis": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "redis" {
				testbed.NeedRedis(t)
			}
			data := t.TempDir()
			if err := os.CopyFS(filepath.Join(data, "miniredis"), os.DirFS(format1)); err != nil {
				t.Fatal(err)
			}
			s := startServe(t, data, env...)
			// Its lease ran out long ago, and its job comes back with what it had saved.
			testbed.Eventually(t, "the job that was running", func() bool {
				lease, ok, err := s.client().Lease(t.Context(), client.LeaseRequest{Worker: "w", Queues: []string{"running"}})
				return err == nil && ok && lease.Job.Attempts == 2 && string(lease.Job.Checkpoint) == `{"row":1.50}`
			})
		})
	}
}
