package checker

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// recorded returns a directory in which one recorder wrote a run, and then the text.
func recorded(t *testing.T, run *Run, text string) string {
	t.Helper()
	dir := t.TempDir()
	r, err := NewRecorder(dir, "worker")
	if err != nil {
		t.Fatal(err)
	}
	r.Record(Event{Run: run})
	if _, err := r.file.WriteString(text); err != nil || r.Close() != nil {
		t.Fatal(err, r.Err())
	}
	return dir
}

func TestAHistoryOutlivesAWriterKilledInMidLine(t *testing.T) {
	t.Parallel()
	run := &Run{Job: 1 << 52, Lease: 2, Worker: "w", Sum: 1<<64 - 1, Started: 3}
	dir := recorded(t, run, `{"end":{"lea`)
	h, err := Load(t.Context(), dir)
	if diff := cmp.Diff(&History{Runs: []*Run{run}}, h); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	var joined strings.Builder
	if err := Join(t.Context(), dir, &joined); err != nil || !strings.HasPrefix(joined.String(), `{"run":`) || !strings.HasSuffix(joined.String(), "}}\n") {
		t.Errorf("got %v and %s", err, &joined)
	}
}

func TestADamagedLineIsAnError(t *testing.T) {
	t.Parallel()
	if _, err := Load(t.Context(), recorded(t, &Run{}, "{\n")); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("got %v", err)
	}
}
