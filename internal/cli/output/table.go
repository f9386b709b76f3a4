package output

import (
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"
)

// heldRows is how many rows a table measures before it prints them. Later columns can only grow wider.
const heldRows = 1000

// Table lines up users' text in columns, by the width that a terminal gives it. It has no borders, so grep and awk can read it.
type Table struct {
	out    io.Writer
	rows   [][]string
	widths []int
	err    error
}

// Add takes a row. An empty cell that has others after it is shown as a dash, unless it starts the row.
func (t *Table) Add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if row[i] = Escape(cell); cell == "" && i > 0 && i < len(cells)-1 {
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
		_ = t.Flush() // the last flush returns the error
	}
}

// AddIfSet takes a row of a label and a value, unless the value is empty.
func (t *Table) AddIfSet(label, value string) {
	if value != "" {
		t.Add(label, value)
	}
}

func (t *Table) Flush() error {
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

// Truncate cuts text that is wider than a number of columns.
func Truncate(text string, width int) string {
	text = Escape(text)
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

// NewTable returns a table that prints to out.
func NewTable(out io.Writer) *Table { return &Table{out: out} }

// Err returns the first failure to print.
func (t *Table) Err() error { return t.err }
