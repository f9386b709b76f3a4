package bench_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/internal/cli"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestBench_PrintsOneJSONObject(t *testing.T) {
	t.Parallel()
	var stdout, stderr strings.Builder
	args := strings.Fields("bench spike --jobs 50 --workers 20 --work 10ms --json")
	status := cli.Run(t.Context(), args, &output.Console{Stdout: &stdout, Stderr: &stderr})
	var got map[string]any
	if err := json.Unmarshal([]byte(stdout.String()), &got); err != nil || status != output.ExitOK {
		t.Fatalf("got status %d and %v:\n%s%s", status, err, &stdout, &stderr)
	}
	for field, want := range map[string]any{
		"scenario": "spike", "jobs": 50.0, "completed": 50.0, "lost": 0.0, "duplicates": 0.0, "early": 0.0, "ideal_seconds": 0.03,
	} {
		if got[field] != want {
			t.Errorf("%s: got %v, want %v", field, got[field], want)
		}
	}
	lateness, _ := got["lateness_ms"].(map[string]any)
	for _, figure := range []any{got["seconds"], got["jobs_per_second"], lateness["p50"], lateness["p99"], lateness["max"]} {
		if n, _ := figure.(float64); n <= 0 {
			t.Fatalf("a figure is missing from %s", &stdout)
		}
	}
}

func TestBench_WarnsOfMiniredisAndLeavesOnlyItsProfile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cmd := exec.Command(testbed.Binary(t), "bench", "burst", "--jobs", "50", "--cpuprofile", filepath.Join(dir, "profile"))
	cmd.Env = []string{"PATH=", "TMPDIR=" + dir}
	printed, err := cmd.CombinedOutput()
	for _, want := range []string{"50 completed, 0 lost", "miniredis, in this process", "mean little"} {
		if err != nil || !strings.Contains(string(printed), want) {
			t.Fatalf("got %v, want %q in:\n%s", err, want, printed)
		}
	}
	left, _ := os.ReadDir(dir)
	if profile, _ := os.ReadFile(filepath.Join(dir, "profile")); len(left) != 1 || len(profile) == 0 {
		t.Errorf("left %v, with a profile of %d bytes", left, len(profile))
	}
}

func TestBench_NamesTheInvalidFlag(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--jobs=0", "--jobs=999999999999", "--workers=-1", "--pools=201", "--shards=33", "--work=200", "--work=2h", "--fsync=never"} {
		var printed strings.Builder
		status := cli.Run(t.Context(), []string{"bench", "spike", flag}, &output.Console{Stdout: &printed, Stderr: &printed})
		if name, _, _ := strings.Cut(flag, "="); status != output.ExitUsage || !strings.Contains(printed.String(), name) {
			t.Errorf("%s: got status %d:\n%s", flag, status, &printed)
		}
	}
}
func TestChaos_NamesTheInvalidFlag(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--jobs=0", "--jobs=999999999999", "--faults=0", "--failovers=26", "--failovers=-1", "--replicas=3", "--seed=-1"} {
		var printed strings.Builder
		status := cli.Run(t.Context(), []string{"bench", "chaos", flag}, &output.Console{Stdout: &printed, Stderr: &printed})
		if name, _, _ := strings.Cut(flag, "="); status != output.ExitUsage || !strings.Contains(printed.String(), name) {
			t.Errorf("%s: got status %d:\n%s", flag, status, &printed)
		}
	}
}
