package flags

import (
	"testing"
	"time"

	"github.com/alecthomas/kong"
)

func TestDurationFlagsReadWhatTheAPIReads(t *testing.T) {
	t.Parallel()
	var parsed struct{ Wait Duration }
	parser := kong.Must(&parsed)
	if _, err := parser.Parse([]string{"--wait", "2 days"}); err != nil || time.Duration(parsed.Wait) != 48*time.Hour {
		t.Errorf("2 days: got %v, %v", parsed.Wait, err)
	}
	if _, err := parser.Parse([]string{"--wait", "30"}); err == nil {
		t.Error("a number with no unit was accepted")
	}
}
