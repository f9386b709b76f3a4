package bench

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
)

//go:embed html.tmpl
var reportTemplate string

// WriteHTML writes the result as one page that needs no script and no other file.
func (r Result) WriteHTML(w io.Writer) error {
	page, err := template.New("report").Parse(reportTemplate)
	if err != nil {
		return fmt.Errorf("parse the report's template: %w", err)
	}
	plots := r.plots()
	tables, err := tabulate(r)
	if err != nil {
		return fmt.Errorf("list the report's figures: %w", err)
	}
	return page.Execute(w, struct {
		Result
		tabulation
		Plots []plot
	}{r, tables, plots})
}

func (r Result) plots() []plot {
	if len(r.Timeline) == 0 {
		return nil
	}
	var seconds, backlog, starts, p50, p99 []float64
	for _, s := range r.Timeline {
		seconds = append(seconds, s.Seconds)
		backlog = append(backlog, float64(s.Backlog))
		starts = append(starts, s.StartsPerSecond)
		p50 = append(p50, s.LatenessP50)
		p99 = append(p99, s.LatenessP99)
	}
	count, rate, delay := "Backlog", "Starts per second", "Lateness"
	if r.Scenario == "enqueue" {
		count, rate, delay = "Jobs accepted", "Submits per second", "Latency"
	}
	return []plot{
		newPlot(count, "jobs", seconds, series{values: backlog}),
		newPlot(rate, "jobs per second", seconds, series{values: starts}),
		newPlot(delay, "milliseconds", seconds, series{"p50", p50}, series{"p99", p99}),
	}
}
