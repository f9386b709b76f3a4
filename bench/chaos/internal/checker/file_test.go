package checker

import (
	"errors"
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
	_, err = r.file.WriteString(text)
	if err := errors.Join(err, r.Close()); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestFile_SurvivesAWriterKilledInMidLine(t *testing.T) {
	t.Parallel()
	run := &Run{Job: 1 << 52, Lease: 2, Worker: "w", Sum: 1<<64 - 1, Started: 3}
	dir := recorded(t, run, `{"end":{"lea`)
	h, err := Load(t.Context(), dir)
	if diff := cmp.Diff(&History{Runs: []*Run{run}}, h); err != nil || diff != "" {
		t.Fatalf("got the error %v, and the history (-want +got):\n%s", err, diff)
	}
	var joined strings.Builder
	err = Join(t.Context(), dir, &joined)
	if got := joined.String(); err != nil || !strings.HasPrefix(got, `{"run":`) || !strings.HasSuffix(got, "}}\n") {
		t.Errorf("got %v and %q, want the run's line alone", err, got)
	}
}

func TestFile_WithADamagedLineIsAnError(t *testing.T) {
	t.Parallel()
	_, err := Load(t.Context(), recorded(t, &Run{}, "{\n"))
	if err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("got %v, want an error that names line 2", err)
	}
}
