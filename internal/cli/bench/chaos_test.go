package bench

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/bench/chaos"
	"github.com/ninesharp/ninesharp/bench/chaos/checker"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

func TestChaosFailsWithTheBreachAndTheEvidence(t *testing.T) {
	t.Parallel()
	result := chaos.Result{Scenario: "chaos", Seed: 123456, Evidence: "some/dir", Findings: checker.Findings{
		Promises:  []checker.Verdict{{Promise: "Kept", Breaches: 1, Examples: []string{"job 7 is <gone>"}}},
		Failovers: []checker.Recovery{{Fault: "kill redis-1", Seconds: new(2.5), Alone: true}},
	}}
	var printed strings.Builder
	out, command := &output.Console{Stdout: &printed, Stderr: &printed}, &chaosCommand{HTML: filepath.Join(t.TempDir(), "page")}
	status := output.Report(out, command.print(result, out))
	for _, want := range []string{"a promise was broken: Kept", "job 7 is <gone>", "OVER the target", "123456", "some/dir"} {
		if status != output.ExitFailure || !strings.Contains(printed.String(), want) {
			t.Fatalf("got status %d, want %q in:\n%s", status, want, &printed)
		}
	}
	if page, err := os.ReadFile(command.HTML); !strings.Contains(string(page), "job 7 is &lt;gone&gt;") {
		t.Errorf("got %v and the page %s", err, page)
	}
}

func TestChaosPrintsTheFieldsOfEveryScenario(t *testing.T) {
	t.Parallel()
	var stdout strings.Builder
	var got map[string]any
	if err := (&chaosCommand{JSON: true}).print(chaos.Result{}, &output.Console{Stdout: &stdout}); err != nil || json.Unmarshal([]byte(stdout.String()), &got) != nil {
		t.Fatalf("got %v and %s", err, &stdout)
	}
	for field := range strings.FieldsSeq("scenario jobs completed lost duplicates early seconds ideal_seconds jobs_per_second lateness_ms") {
		if got[field] == nil {
			t.Errorf("%s is missing from %s", field, &stdout)
		}
	}
}
