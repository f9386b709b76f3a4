package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

const (
	forecastStep     = 15 * time.Minute
	forecastPatience = 30 * time.Second
	peaksShown       = 10
)

type forecastView struct {
	*request
	Ready bool
	Chart chart
	Peaks []peak // the busiest minutes, busiest first
}

type peak struct {
	job.ForecastMinute
	Total int64
}

func loadForecast(req *request) (any, error) {
	view, err := readForecast(req)
	if !view.Ready {
		req.RefreshSeconds = 1
	}
	return view, err
}

// readForecast does not wait for a slow forecast. Its request goes on, and the API caches the answer for the page's next refresh.
func readForecast(req *request) (forecastView, error) {
	forecast, ready, err := callWithTimeout(req, func(ctx context.Context) (job.Forecast, error) {
		var forecast job.Forecast
		done := make(chan error, 1)
		go func() {
			outliving, cancel := context.WithTimeout(context.WithoutCancel(ctx), forecastPatience)
			defer cancel()
			var err error
			forecast, err = req.api.Forecast(outliving)
			done <- err
		}()
		select {
		case err := <-done:
			return forecast, err
		case <-ctx.Done():
			return job.Forecast{}, ctx.Err()
		}
	})
	view := forecastView{request: req, Ready: ready}
	if !ready {
		return view, err
	}
	view.Peaks = busiestMinutes(req.clock, forecast)
	view.Chart = forecastChart(req.clock, forecast, view.Peaks)
	return view, nil
}

func busiestMinutes(c clock, forecast job.Forecast) []peak {
	var peaks []peak
	for _, m := range forecast.Minutes {
		if m.At.Before(c.now) { // only the rest of the current minute is counted
			m.At.Time = c.now
		}
		peaks = append(peaks, peak{m, m.Waiting + m.Scheduled})
	}
	slices.SortStableFunc(peaks, func(a, b peak) int { return cmp.Compare(b.Total, a.Total) })
	return firstN(peaks, peaksShown)
}

func forecastChart(c clock, forecast job.Forecast, peaks []peak) chart {
	start := forecast.From.Truncate(forecastStep)
	steps := make([]job.ForecastMinute, (forecast.Until.Sub(start)+forecastStep-1)/forecastStep)
	var total int64
	for _, m := range forecast.Minutes {
		step := &steps[m.At.Sub(start)/forecastStep]
		step.Waiting += m.Waiting
		step.Scheduled += m.Scheduled
		total += m.Waiting + m.Scheduled
	}
	p := plot{
		title:   "Falling due in the next 24 hours",
		summary: "Nothing falls due.",
		start:   start.In(c.now.Location()),
		step:    forecastStep,
		roundUp: roundCount,
		label:   formatShortCount,
		series: []series{
			{Name: "Waiting jobs", Tone: "main", values: valuesOf(steps, func(m job.ForecastMinute) float64 { return float64(m.Waiting) })},
			{Name: "From schedules", Tone: "due", values: valuesOf(steps, func(m job.ForecastMinute) float64 { return float64(m.Scheduled) })},
		},
		describe: func(i int) string {
			return fmt.Sprintf("%s waiting, %s from schedules", formatCount(steps[i].Waiting), formatCount(steps[i].Scheduled))
		},
	}
	if total > 0 {
		top := peaks[0]
		p.summary = fmt.Sprintf("%s, by quarter of an hour. The busiest minute is %s, %s, with %s.",
			plural(total, "job"), top.At.In(c.now.Location()).Format("15:04"), c.age(top.At.Time), formatCount(top.Total))
	}
	return p.layOut()
}
