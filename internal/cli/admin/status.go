package admin

import (
	"context"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

type StatsCommand struct{ remoteFlags }

func (*StatsCommand) Help() string { return output.Examples("stats", "stats --json | jq .jobs.dead") }

func (*StatsCommand) Run(ctx context.Context, r *remote) error {
	answer, err := ask[job.Stats](ctx, r, readOrChange("/v1/stats", nil), nil)
	if err != nil {
		return err
	}
	return r.show(answer, func(t *output.Table) { describeStats(t, answer.value) })
}

func describeStats(t *output.Table, stats job.Stats) {
	describeStates(t, stats.Jobs)
	t.AddIfSet("Oldest due", oldestDue(stats))
}

func oldestDue(stats job.Stats) string {
	return when(stats.Jobs.Due > 0, roughly(time.Duration(stats.OldestDueSeconds*float64(time.Second))))
}

type WorkersCommand struct{ remoteFlags }

func (*WorkersCommand) Help() string { return output.Examples("workers") }

func (*WorkersCommand) Run(ctx context.Context, r *remote) error {
	return columns[job.WorkerStatus]{
		plural: "workers",
		titles: []string{"NAME", "QUEUES", "RUNNING", "SLOTS", "LAST SEEN"},
		cells: func(w job.WorkerStatus) []string {
			return []string{w.Name, strings.Join(w.Queues, ","), digits(w.Running), optional(w.Slots, digits), relative(w.LastSeen)}
		},
	}.print(r, r.node.Workers(ctx))
}

type ForecastCommand struct{ remoteFlags }

func (*ForecastCommand) Help() string { return output.Examples("forecast") }

func (*ForecastCommand) Run(ctx context.Context, r *remote) error {
	forecast, err := r.node.Forecast(ctx)
	if err != nil {
		return err
	}
	if len(forecast.Minutes) == 0 {
		return r.done(forecast, "Nothing falls due in the next 24 hours.")
	}
	return r.show(forecast, func(t *output.Table) {
		t.Add("HOUR", "WAITING", "SCHEDULED", "BUSIEST MINUTE")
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
			t.Add(hour, digits(sum.Waiting), digits(sum.Scheduled), digits(peak.Waiting+peak.Scheduled)+" at "+peak.At.Local().Format("15:04"))
		}
	})
}
