package bench

import (
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/bench"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

func TestBench_FailsWhenAPromiseIsBroken(t *testing.T) {
	t.Parallel()
	var printed strings.Builder
	out := &output.Console{Stdout: &printed, Stderr: &printed}
	status := output.Report(out, new(commonFlags).print(bench.Result{Jobs: 3, Completed: 1, Lost: 2}, out))
	if status != output.ExitFailure || !strings.Contains(printed.String(), "a promise was broken: 2 lost") {
		t.Errorf("got status %d:\n%s", status, &printed)
	}
}
