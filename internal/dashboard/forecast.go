package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

const (
	forecastStep = 15 * time.Minute
	peaksShown   = 10
)

type forecastView struct {
	*visit
	Ready bool
	Chart chart
	Peaks []peak // the busiest minutes, busiest first
}

type peak struct {
	job.ForecastMinute
	Total int64
}

func forecast(v *visit) (any, error) {
	view, err := readForecast(v)
	if !view.Ready {
		v.Every = 1
	}
	return view, err
}

// readForecast does not wait for a slow forecast. The API finishes and keeps it, so the page's next update has it.
func readForecast(v *visit) (forecastView, error) {
	f, ready, err := briefly(v, v.api.Forecast)
	view := forecastView{visit: v, Ready: ready}
	if !ready {
		return view, err
	}
	start := f.From.Truncate(forecastStep)
	steps := make([]job.ForecastMinute, (f.Until.Sub(start)+forecastStep-1)/forecastStep)
	var total int64
	for _, m := range f.Minutes {
		step := &steps[m.At.Sub(start)/forecastStep]
		step.Waiting, step.Scheduled = step.Waiting+m.Waiting, step.Scheduled+m.Scheduled
		if m.At.Before(v.now) { // only the rest of this minute is counted
			m.At.Time = v.now
		}
		view.Peaks = append(view.Peaks, peak{m, m.Waiting + m.Scheduled})
		total += m.Waiting + m.Scheduled
	}
	slices.SortStableFunc(view.Peaks, func(a, b peak) int { return cmp.Compare(b.Total, a.Total) })
	view.Peaks = first(view.Peaks, peaksShown)

	p := plot{
		title: "Falling due in the next 24 hours", summary: "Nothing falls due.",
		start: start.In(v.now.Location()), step: forecastStep, scale: roundCount, label: shortCount,
		series: []series{
			{Name: "Waiting jobs", Tone: "main", values: column(steps, func(m job.ForecastMinute) float64 { return float64(m.Waiting) })},
			{Name: "From schedules", Tone: "due", values: column(steps, func(m job.ForecastMinute) float64 { return float64(m.Scheduled) })},
		},
		says: func(i int) string {
			return fmt.Sprintf("%s waiting, %s from schedules", count(steps[i].Waiting), count(steps[i].Scheduled))
		},
	}
	if total > 0 {
		top := view.Peaks[0]
		p.summary = fmt.Sprintf("%s, by quarter of an hour. The busiest minute is %s, %s, with %s.",
			plural(total, "job"), top.At.In(v.now.Location()).Format("15:04"), v.age(top.At.Time), count(top.Total))
	}
	view.Chart = p.draw()
	return view, nil
}
