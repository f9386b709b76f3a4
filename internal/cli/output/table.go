package output

import (
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"
)

// bufferedRows is how many rows a table measures before it prints them. For later rows, columns can only grow wider.
const bufferedRows = 1000

const columnGap = 2

// Table lines up users' text in columns, by the width that a terminal gives it. It has no borders, so grep and awk can read it.
type Table struct {
	out    io.Writer
	rows   [][]string
	widths []int
	err    error
}

// NewTable returns a table that prints to out.
func NewTable(out io.Writer) *Table { return &Table{out: out} }

// Add takes a row. An empty cell that is neither its first nor its last is shown as a dash.
func (t *Table) Add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = Escape(cell)
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		if i == len(cells)-1 {
			break // a long last cell must not widen the column for other rows
		}
		if cell == "" && i > 0 {
			row[i] = "-"
		}
		t.widths[i] = max(t.widths[i], uniseg.StringWidth(row[i]))
	}
	t.rows = append(t.rows, row)
	if len(t.rows) == bufferedRows {
		_ = t.Flush() // Err and the last Flush return the error
	}
}

// AddIfSet takes a row of a label and a value, unless the value is empty.
func (t *Table) AddIfSet(label, value string) {
	if value != "" {
		t.Add(label, value)
	}
}

// AddList takes a row for each value, with the label on the first.
func (t *Table) AddList(label string, values []string) {
	for _, value := range values {
		t.Add(label, value)
		label = ""
	}
}

// Flush prints the rows that have been added, and returns the table's first failure to print.
func (t *Table) Flush() error {
	var text strings.Builder
	for _, row := range t.rows {
		var line string
		for i, cell := range row {
			padding := max(t.widths[i]-uniseg.StringWidth(cell), 0)
			line += cell + strings.Repeat(" ", padding+columnGap)
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	t.rows = t.rows[:0]
	if t.err == nil {
		_, t.err = fmt.Fprint(t.out, text.String())
	}
	return t.err
}

// Err returns the first failure to print, so that a long listing can stop early.
func (t *Table) Err() error { return t.err }

// Truncate escapes text, and cuts it with an ellipsis if it is wider than a number of columns.
func Truncate(text string, width int) string {
	text = Escape(text)
	if uniseg.StringWidth(text) <= width {
		return text
	}
	var kept strings.Builder
	room := width - 1 // the ellipsis takes a column
	characters := uniseg.NewGraphemes(text)
	for characters.Next() && characters.Width() <= room {
		room -= characters.Width()
		kept.WriteString(characters.Str())
	}
	return kept.String() + "…"
}
