package dashboard

import (
	"fmt"
	"math"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

func column[T any](items []T, value func(T) float64) []float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}

func plotOf(c clock, h job.History, title string) plot {
	p := plot{title: title, step: time.Duration(h.Step), start: c.now}
	if len(h.Points) > 0 {
		p.start = h.Points[0].At.In(c.now.Location())
	}
	return p
}

func throughput(c clock, h job.History) chart {
	p := plotOf(c, h, "Attempts per minute")
	if p.step != time.Minute {
		p.title = fmt.Sprintf("Attempts per %.0f minutes", p.step.Minutes())
	}
	p.scale, p.label = roundCount, shortCount
	p.series = []series{
		{Name: "Succeeded", Tone: "succeeded", values: column(h.Points, func(at job.HistoryPoint) float64 { return float64(at.Succeeded) })},
		{Name: "Failed", Tone: "dead", values: column(h.Points, func(at job.HistoryPoint) float64 { return float64(at.Failed) })},
	}
	words := func(at job.HistoryPoint) string {
		return fmt.Sprintf("%s succeeded, %s failed, %s died", count(at.Succeeded), count(at.Failed), count(at.Dead))
	}
	p.says = func(i int) string { return words(h.Points[i]) }
	var sum job.HistoryPoint
	for _, at := range h.Points {
		sum.Succeeded, sum.Failed, sum.Dead = sum.Succeeded+at.Succeeded, sum.Failed+at.Failed, sum.Dead+at.Dead
	}
	p.summary = fmt.Sprintf("%s in the last %s.", words(sum), h.Span)
	return p.draw()
}

func lateness(c clock, h job.History) chart {
	p := plotOf(c, h, "Lateness")
	p.scale, p.label, p.curves = roundMillis, millis, true
	measured := func(pick func(job.Lateness) int64) []float64 {
		return column(h.Points, func(at job.HistoryPoint) float64 {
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
	p.says = func(i int) string {
		if h.Points[i].Started == 0 {
			return "nothing started"
		}
		l := h.Points[i].Lateness
		return fmt.Sprintf("median %s, 99th percentile %s, worst %s", millis(float64(l.P50)), millis(float64(l.P99)), millis(float64(l.Max)))
	}
	var started, worst int64
	for _, at := range h.Points {
		started, worst = started+at.Started, max(worst, at.Lateness.Max)
	}
	p.summary = fmt.Sprintf("From due to start: at worst %s in the last %s.", millis(float64(worst)), h.Span)
	if started == 0 {
		p.summary = fmt.Sprintf("Nothing started in the last %s.", h.Span)
	}
	return p.draw()
}
