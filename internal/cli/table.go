package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"
)

// heldRows is how many rows a table measures before it prints them. Later columns can only grow wider.
const heldRows = 1000

// table lines up users' text in columns, by the width that a terminal gives it. It has no borders, so grep and awk can read it.
type table struct {
	out    io.Writer
	rows   [][]string
	widths []int
	err    error
}

// add takes a row. An empty cell that has others after it is shown as a dash, unless it starts the row.
func (t *table) add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if row[i] = safe(cell); cell == "" && i > 0 && i < len(cells)-1 {
			row[i] = "-"
		}
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		if i < len(cells)-1 {
			t.widths[i] = max(t.widths[i], uniseg.StringWidth(row[i]))
		}
	}
	if t.rows = append(t.rows, row); len(t.rows) == heldRows {
		_ = t.flush() // the last flush returns the error
	}
}

// detail takes a row of a label and a value, unless the value is empty.
func (t *table) detail(label, value string) {
	if value != "" {
		t.add(label, value)
	}
}

func (t *table) flush() error {
	var b strings.Builder
	for _, row := range t.rows {
		var line string
		for i, cell := range row {
			line += cell + strings.Repeat(" ", max(t.widths[i]-uniseg.StringWidth(cell), 0)+2)
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	if t.rows = t.rows[:0]; t.err == nil {
		_, t.err = fmt.Fprint(t.out, b.String())
	}
	return t.err
}

// clip cuts text that is wider than a number of columns.
func clip(text string, width int) string {
	text = safe(text)
	if uniseg.StringWidth(text) <= width {
		return text
	}
	var b strings.Builder
	for characters := uniseg.NewGraphemes(text); characters.Next(); b.WriteString(characters.Str()) {
		if width -= characters.Width(); width < 1 {
			break
		}
	}
	return b.String() + "…"
}
