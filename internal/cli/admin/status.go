package admin

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

// StatsCommand is ninesharp stats.
type StatsCommand struct{ nodeFlags }

// Help is the long text of --help.
func (*StatsCommand) Help() string { return output.Examples("stats", "stats --json | jq .jobs.dead") }

// Run shows the counts.
func (*StatsCommand) Run(ctx context.Context, s *session) error {
	answer, err := call[job.Stats](ctx, s, client.Request{Method: http.MethodGet, Path: "/v1/stats"}, nil)
	if err != nil {
		return err
	}
	return s.show(answer, func(t *output.Table) { describeStats(t, answer.value) })
}

func describeStats(t *output.Table, stats job.Stats) {
	describeStates(t, stats.Jobs)
	t.AddIfSet("Oldest due", formatOldestDue(stats))
}

func describeStates(t *output.Table, counts job.Counts) {
	waiting := itoa(counts.Waiting)
	if counts.Waiting > 0 {
		waiting += ", of which " + itoa(counts.Due) + " due"
	}
	t.Add("Waiting", waiting)
	t.Add("Running", itoa(counts.Running))
	t.Add("Succeeded", itoa(counts.Succeeded))
	t.Add("Dead", itoa(counts.Dead))
	t.Add("Cancelled", itoa(counts.Cancelled))
	t.Add("Expired", itoa(counts.Expired))
}

func formatOldestDue(stats job.Stats) string {
	if stats.Jobs.Due == 0 {
		return ""
	}
	return output.RoundedDuration(time.Duration(stats.OldestDueSeconds * float64(time.Second)))
}

// WorkersCommand is ninesharp workers.
type WorkersCommand struct{ nodeFlags }

// Help is the long text of --help.
func (*WorkersCommand) Help() string { return output.Examples("workers") }

// Run lists the workers.
func (*WorkersCommand) Run(ctx context.Context, s *session) error {
	return columns[job.WorkerStatus]{
		plural: "workers",
		titles: []string{"NAME", "QUEUES", "RUNNING", "SLOTS", "LAST SEEN"},
		cells: func(w job.WorkerStatus) []string {
			return []string{w.Name, strings.Join(w.Queues, ","), itoa(w.Running), formatOptional(w.Slots, itoa), output.RelativeTime(w.LastSeen)}
		},
	}.print(s, s.client.Workers(ctx))
}

// ForecastCommand is ninesharp forecast.
type ForecastCommand struct{ nodeFlags }

// Help is the long text of --help.
func (*ForecastCommand) Help() string { return output.Examples("forecast") }

// Run shows the forecast by the hour.
func (*ForecastCommand) Run(ctx context.Context, s *session) error {
	forecast, err := s.client.Forecast(ctx)
	if err != nil {
		return err
	}
	if len(forecast.Minutes) == 0 {
		return s.printResult(forecast, "Nothing falls due in the next 24 hours.")
	}
	return s.show(forecast, func(t *output.Table) {
		t.Add("HOUR", "WAITING", "SCHEDULED", "BUSIEST MINUTE")
		for _, hour := range sumByHour(forecast.Minutes) {
			busiest := itoa(totalDue(hour.busiest)) + " at " + hour.busiest.At.Local().Format("15:04")
			t.Add(hour.label, itoa(hour.waiting), itoa(hour.scheduled), busiest)
		}
	})
}

type forecastHour struct {
	label              string
	waiting, scheduled int64
	busiest            job.ForecastMinute
}

// sumByHour groups minutes, which are in order, by the hours of this machine's zone.
func sumByHour(minutes []job.ForecastMinute) (hours []forecastHour) {
	for _, minute := range minutes {
		label := minute.At.Local().Format("Mon 15:00 MST")
		if len(hours) == 0 || hours[len(hours)-1].label != label {
			hours = append(hours, forecastHour{label: label})
		}
		hour := &hours[len(hours)-1]
		hour.waiting += minute.Waiting
		hour.scheduled += minute.Scheduled
		if totalDue(minute) > totalDue(hour.busiest) {
			hour.busiest = minute
		}
	}
	return hours
}

func totalDue(minute job.ForecastMinute) int64 { return minute.Waiting + minute.Scheduled }
