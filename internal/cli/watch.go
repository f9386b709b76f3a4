package cli

import (
	"context"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

type statsCommand struct{ remoteFlags }

func (*statsCommand) Help() string { return examples("stats", "stats --json | jq .jobs.dead") }

func (*statsCommand) Run(ctx context.Context, r *remote) error {
	answer, err := ask[job.Stats](ctx, r, readOrChange("/v1/stats", nil), nil)
	if err != nil {
		return err
	}
	return r.show(answer, func(t *table) { describeStats(t, answer.value) })
}

func describeStats(t *table, stats job.Stats) {
	describeStates(t, stats.Jobs)
	t.detail("Oldest due", oldestDue(stats))
}

func oldestDue(stats job.Stats) string {
	return when(stats.Jobs.Due > 0, roughly(time.Duration(stats.OldestDueSeconds*float64(time.Second))))
}

type workersCommand struct{ remoteFlags }

func (*workersCommand) Help() string { return examples("workers") }

func (*workersCommand) Run(ctx context.Context, r *remote) error {
	return columns[job.WorkerStatus]{
		plural: "workers",
		titles: []string{"NAME", "QUEUES", "RUNNING", "SLOTS", "LAST SEEN"},
		cells: func(w job.WorkerStatus) []string {
			return []string{w.Name, strings.Join(w.Queues, ","), digits(w.Running), optional(w.Slots, digits), relative(w.LastSeen)}
		},
	}.print(r, r.node.Workers(ctx))
}

type forecastCommand struct{ remoteFlags }

func (*forecastCommand) Help() string { return examples("forecast") }

func (*forecastCommand) Run(ctx context.Context, r *remote) error {
	forecast, err := r.node.Forecast(ctx)
	if err != nil {
		return err
	}
	if len(forecast.Minutes) == 0 {
		return r.done(forecast, "Nothing falls due in the next 24 hours.")
	}
	return r.show(forecast, func(t *table) {
		t.add("HOUR", "WAITING", "SCHEDULED", "BUSIEST MINUTE")
		hourOf := func(m job.ForecastMinute) string { return m.At.Local().Format("Mon 15:00 MST") }
		for minutes := forecast.Minutes; len(minutes) > 0; {
			var sum, peak job.ForecastMinute
			hour := hourOf(minutes[0])
			for ; len(minutes) > 0 && hourOf(minutes[0]) == hour; minutes = minutes[1:] {
				m := minutes[0]
				if sum.Waiting, sum.Scheduled = sum.Waiting+m.Waiting, sum.Scheduled+m.Scheduled; m.Waiting+m.Scheduled > peak.Waiting+peak.Scheduled {
					peak = m
				}
			}
			t.add(hour, digits(sum.Waiting), digits(sum.Scheduled), digits(peak.Waiting+peak.Scheduled)+" at "+peak.At.Local().Format("15:04"))
		}
	})
}
