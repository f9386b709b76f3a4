package dashboard

import (
	"fmt"
	"math"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

func historyPlot(c clock, h job.History, title string) plot {
	p := plot{title: title, step: time.Duration(h.Step), start: c.now}
	if len(h.Points) > 0 {
		p.start = h.Points[0].At.In(c.now.Location())
	}
	return p
}

func throughputChart(c clock, h job.History) chart {
	p := historyPlot(c, h, "Attempts per minute")
	if p.step != time.Minute {
		p.title = fmt.Sprintf("Attempts per %.0f minutes", p.step.Minutes())
	}
	p.roundUp = roundCount
	p.label = formatShortCount
	p.series = []series{
		{Name: "Succeeded", Tone: "succeeded", values: valuesOf(h.Points, func(at job.HistoryPoint) float64 { return float64(at.Succeeded) })},
		{Name: "Failed", Tone: "dead", values: valuesOf(h.Points, func(at job.HistoryPoint) float64 { return float64(at.Failed) })},
	}
	describe := func(at job.HistoryPoint) string {
		return fmt.Sprintf("%s succeeded, %s failed, %s died", formatCount(at.Succeeded), formatCount(at.Failed), formatCount(at.Dead))
	}
	p.describe = func(i int) string { return describe(h.Points[i]) }
	var sum job.HistoryPoint
	for _, at := range h.Points {
		sum.Succeeded += at.Succeeded
		sum.Failed += at.Failed
		sum.Dead += at.Dead
	}
	p.summary = fmt.Sprintf("%s in the last %s.", describe(sum), h.Span)
	return p.layOut()
}

func latenessChart(c clock, h job.History) chart {
	p := historyPlot(c, h, "Lateness")
	p.lineChart = true
	p.roundUp = roundMillis
	p.label = formatMillis
	measured := func(pick func(job.Lateness) int64) []float64 {
		return valuesOf(h.Points, func(at job.HistoryPoint) float64 {
			if at.Started == 0 {
				return math.NaN()
			}
			return float64(pick(at.Lateness))
		})
	}
	p.series = []series{
		{Name: "99th percentile", Tone: "warn", values: measured(func(l job.Lateness) int64 { return l.P99 })},
		{Name: "Median", Tone: "main", values: measured(func(l job.Lateness) int64 { return l.P50 })},
	}
	p.describe = func(i int) string {
		if h.Points[i].Started == 0 {
			return "nothing started"
		}
		l := h.Points[i].Lateness
		return fmt.Sprintf("median %s, 99th percentile %s, worst %s",
			formatMillis(float64(l.P50)), formatMillis(float64(l.P99)), formatMillis(float64(l.Max)))
	}
	var started, worst int64
	for _, at := range h.Points {
		started += at.Started
		worst = max(worst, at.Lateness.Max)
	}
	p.summary = fmt.Sprintf("From due to start: at worst %s in the last %s.", formatMillis(float64(worst)), h.Span)
	if started == 0 {
		p.summary = fmt.Sprintf("Nothing started in the last %s.", h.Span)
	}
	return p.layOut()
}
