package output

import (
	"strings"
	"testing"
)

func TestTable_LinesUpByWidthOnATerminal(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	rows := Table{out: &out}
	rows.Add("日本語", "", Truncate("日本語です", 6))
	rows.Add("a\nb", "e\u0301", "")
	err := rows.Flush()
	if want := "日本語  -  日本…\na\\nb    e\u0301\n"; err != nil || out.String() != want {
		t.Errorf("got %v and:\n%swant:\n%s", err, &out, want)
	}
}
