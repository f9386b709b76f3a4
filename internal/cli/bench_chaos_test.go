package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/bench/chaos"
	"github.com/ninesharp/ninesharp/bench/chaos/checker"
)

func TestChaosNamesTheFlagThatMakesNoSense(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--jobs=0", "--jobs=999999999999", "--faults=0", "--failovers=26", "--failovers=-1", "--replicas=3", "--seed=-1"} {
		var output strings.Builder
		status := run(t.Context(), []string{"bench", "chaos", flag}, &console{stdout: &output, stderr: &output})
		if name, _, _ := strings.Cut(flag, "="); status != exitUsage || !strings.Contains(output.String(), name) {
			t.Errorf("%s: got status %d:\n%s", flag, status, &output)
		}
	}
}

func TestChaosFailsWithTheBreachAndTheEvidence(t *testing.T) {
	t.Parallel()
	result := chaos.Result{Scenario: "chaos", Seed: 123456, Evidence: "some/dir", Findings: checker.Findings{
		Promises:  []checker.Verdict{{Promise: "Kept", Breaches: 1, Examples: []string{"job 7 is <gone>"}}},
		Failovers: []checker.Recovery{{Fault: "kill redis-1", Seconds: new(2.5), Alone: true}},
	}}
	var output strings.Builder
	out, command := &console{stdout: &output, stderr: &output}, &chaosCommand{HTML: filepath.Join(t.TempDir(), "page")}
	status := report(out, command.print(result, out))
	for _, want := range []string{"a promise was broken: Kept", "job 7 is <gone>", "OVER the target", "123456", "some/dir"} {
		if status != exitFailure || !strings.Contains(output.String(), want) {
			t.Fatalf("got status %d, want %q in:\n%s", status, want, &output)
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
	if err := (&chaosCommand{JSON: true}).print(chaos.Result{}, &console{stdout: &stdout}); err != nil || json.Unmarshal([]byte(stdout.String()), &got) != nil {
		t.Fatalf("got %v and %s", err, &stdout)
	}
	for field := range strings.FieldsSeq("scenario jobs completed lost duplicates early seconds ideal_seconds jobs_per_second lateness_ms") {
		if got[field] == nil {
			t.Errorf("%s is missing from %s", field, &stdout)
		}
	}
}
