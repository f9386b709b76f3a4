package flags

import (
	"testing"
	"time"

	"github.com/alecthomas/kong"
)

func TestDuration_ReadsWhatTheAPIReads(t *testing.T) {
	t.Parallel()
	var parsed struct{ Wait Duration }
	parser := kong.Must(&parsed)
	if _, err := parser.Parse([]string{"--wait", "2 days"}); err != nil || time.Duration(parsed.Wait) != 48*time.Hour {
		t.Errorf("2 days: got %v, %v; want 48h", parsed.Wait, err)
	}
	if _, err := parser.Parse([]string{"--wait", "30"}); err == nil {
		t.Errorf("30, with no unit: got %v, want an error", parsed.Wait)
	}
}
