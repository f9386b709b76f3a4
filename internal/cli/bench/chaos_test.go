package bench

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/bench/chaos"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

func TestChaos_PrintsTheSummaryAndFails(t *testing.T) {
	t.Parallel()
	result := chaos.Result{Summary: "job 7 is <gone>", Failure: errors.New("a promise was broken: Kept")}
	var printed strings.Builder
	out := &output.Console{Stdout: &printed, Stderr: &printed}
	command := &chaosCommand{HTML: filepath.Join(t.TempDir(), "page")}

	status := output.Report(out, command.print(result, out))
	for _, want := range []string{"a promise was broken: Kept", "job 7 is <gone>"} {
		if status != output.ExitFailure || !strings.Contains(printed.String(), want) {
			t.Fatalf("got status %d, want %q in:\n%s", status, want, &printed)
		}
	}
	page, err := os.ReadFile(command.HTML)
	if !strings.Contains(string(page), "job 7 is &lt;gone&gt;") {
		t.Errorf("got %v and the page %s, want the summary escaped", err, page)
	}
}

func TestChaos_PrintsOnlyJSONWhenAsked(t *testing.T) {
	t.Parallel()
	var stdout strings.Builder
	result := chaos.Result{Summary: "text", JSON: []byte(`{"jobs":1}`)}
	err := (&chaosCommand{JSON: true}).print(result, &output.Console{Stdout: &stdout})
	if want := `{"jobs":1}` + "\n"; err != nil || stdout.String() != want {
		t.Errorf("got %q, %v; want %q", &stdout, err, want)
	}
}
