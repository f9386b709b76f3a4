package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const noValue = "–"

// markdown lays the runs out as a table of medians, with notes below it. Runs of different sizes get separate rows.
func markdown(runs []run) string {
	columns := slices.DeleteFunc(systems(), func(s system) bool { return len(s.runsIn(runs)) == 0 })
	var out, notes strings.Builder
	out.WriteString("| Workload | Median | Runs |")
	for _, s := range columns {
		fmt.Fprintf(&out, " %s |", s.title)
	}
	fmt.Fprintf(&out, " ninesharp ÷ best peer |\n|---|---|--:|%s\n", strings.Repeat("--:|", len(columns)+1))

	for _, w := range workloads() {
		all := filter(runs, func(r run) bool { return r.Workload == w.name })
		for _, size := range sizes(all) {
			group := filter(all, func(r run) bool { return r.Jobs == size })
			name := w.name
			if size != 0 {
				name += ", " + format(float64(size), 0) + " jobs"
			}
			for _, f := range w.figures {
				fmt.Fprintf(&out, "| %s | %s | %s |", name, f.title, runCount(columns, group))
				for _, s := range columns {
					fmt.Fprintf(&out, " %s |", f.cell(s.runsIn(group)))
				}
				fmt.Fprintf(&out, " %s |\n", f.ratio(columns, group))
			}
			for _, r := range group {
				notes.WriteString(note(r, name))
			}
		}
	}
	if notes.Len() > 0 {
		out.WriteString("\n" + notes.String())
	}
	return out.String()
}

// note returns a list item for a run that failed or repeated jobs, and "" for any other.
func note(r run, workload string) string {
	if r.failed() {
		return fmt.Sprintf("- %s failed on %s: %s\n", r.System, workload, r.reason())
	}
	if duplicates, _ := r.number("duplicates"); duplicates > 0 {
		return fmt.Sprintf("- %s repeated %s jobs in a run of %s.\n", r.System, format(duplicates, 0), workload)
	}
	return ""
}

func (f figure) cell(runs []run) string {
	failed := len(filter(runs, run.failed))
	if failed > 0 && failed == len(runs) {
		return "failed"
	}
	text := noValue
	if value, ok := median(runs, f.path); ok {
		text = format(value, f.decimals)
	}
	if slots, _ := median(runs, "workers"); slots > defaultSlots {
		text += " (" + format(slots, 0) + " slots)"
	}
	if failed > 0 {
		text += fmt.Sprintf(" (%d of %d failed)", failed, len(runs))
	}
	return text
}

// ratio divides ninesharp's median by the best peer's. A lateness below zero is early, and so never the best.
func (f figure) ratio(columns []system, runs []run) string {
	var best float64
	var name string
	for _, s := range columns {
		value, _ := median(s.runsIn(runs), f.path)
		if !s.peer || value <= 0 {
			continue
		}
		better := value <= best
		if f.best == highest {
			better = value > best
		}
		if name == "" || better {
			best, name = value, s.title
		}
	}
	ours, ok := median(system{id: "ninesharp"}.runsIn(runs), f.path)
	if !ok || name == "" || f.best == unranked {
		return noValue
	}
	decimals := 2
	if ours < best {
		decimals = 3
	}
	return fmt.Sprintf("%s× %s", format(ours/best, decimals), name)
}

// median leaves out failed runs, and reports whether any run had the figure.
func median(runs []run, path string) (float64, bool) {
	var values []float64
	for _, r := range runs {
		if value, ok := r.number(path); ok && !r.failed() {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return 0, false
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2, true
}

// runCount is how often each system ran, as a range if they differ.
func runCount(columns []system, runs []run) string {
	least, most := len(runs), 0
	for _, s := range columns {
		if n := len(s.runsIn(runs)); n > 0 {
			least = min(least, n)
			most = max(most, n)
		}
	}
	if least == most {
		return strconv.Itoa(most)
	}
	return fmt.Sprintf("%d–%d", least, most)
}

func sizes(runs []run) []int {
	var all []int
	for _, r := range runs {
		all = append(all, r.Jobs)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (s system) runsIn(runs []run) []run {
	return filter(runs, func(r run) bool { return r.System == s.id })
}

func filter(runs []run, keep func(run) bool) []run {
	return slices.DeleteFunc(slices.Clone(runs), func(r run) bool { return !keep(r) })
}

func format(value float64, decimals int) string {
	return message.NewPrinter(language.English).Sprintf("%."+strconv.Itoa(decimals)+"f", value)
}
