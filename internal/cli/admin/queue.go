package admin

import (
	"cmp"
	"context"
	"strconv"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

type QueueCommand struct {
	remoteFlags
	List   queueListCommand   `cmd:"" default:"1" help:"List the queues that have a job, a setting or a worker."`
	Get    queueGetCommand    `cmd:"" help:"Show a queue's limits and counts."`
	Set    queueSetCommand    `cmd:"" help:"Change a queue's limits, which hold over all tenants."`
	Pause  queuePauseCommand  `cmd:"" help:"Start none of a queue's jobs."`
	Resume queueResumeCommand `cmd:"" help:"End a pause."`
}

func (*QueueCommand) Help() string { return output.Examples("queue list", "queue pause mail") }

type queueListCommand struct{}

func (*queueListCommand) Help() string { return output.Examples("queue list") }

func (*queueListCommand) Run(ctx context.Context, r *remote) error {
	return columns[job.QueueStatus]{
		plural: "queues",
		titles: []string{"NAME", "WAITING", "DUE", "RUNNING", "DEAD", "OLDEST DUE", "RATE", "STATE"},
		cells: func(q job.QueueStatus) []string {
			return []string{q.Name, digits(q.Jobs.Waiting), digits(q.Jobs.Due), digits(q.Jobs.Running), digits(q.Jobs.Dead),
				oldestDue(q.Stats), optional(q.Rate, rateText), pauseText(q.Paused)}
		},
	}.print(r, r.node.Queues(ctx))
}

type queueName struct {
	Name string `arg:"" help:"The queue."`
}

// show shows the queue, after a change unless that is nil.
func (n queueName) show(ctx context.Context, r *remote, change any) error {
	answer, err := askSettings[job.QueueStatus](ctx, r, "queues", n.Name, change)
	if err != nil {
		return err
	}
	q := answer.value
	return r.show(answer, func(t *output.Table) {
		t.Add("Queue", q.Name)
		t.Add("Rate", cmp.Or(optional(q.Rate, rateText), "no limit"))
		t.Add("Burst", digits(q.Burst))
		t.Add("Paused", strconv.FormatBool(q.Paused))
		describeStats(t, q.Stats)
	})
}

type queueGetCommand struct{ queueName }

func (*queueGetCommand) Help() string { return output.Examples("queue get mail") }

func (c *queueGetCommand) Run(ctx context.Context, r *remote) error { return c.show(ctx, r, nil) }

type queueSetCommand struct {
	queueName
	paceFlags
}

func (*queueSetCommand) Help() string {
	return clearingHelp + output.Examples("queue set mail --rate 14 --burst 14", "queue set mail --rate default")
}

func (c *queueSetCommand) Run(ctx context.Context, r *remote) error {
	if c.paceFlags == (paceFlags{}) {
		return output.UsageErrorf("there is nothing to change; give --rate, --burst or --paused")
	}
	return c.show(ctx, r, c.paceFlags)
}

type queuePauseCommand struct{ queueName }

func (*queuePauseCommand) Help() string { return output.Examples("queue pause mail") }

func (c *queuePauseCommand) Run(ctx context.Context, r *remote) error {
	return c.show(ctx, r, pauseFlags(true))
}

type queueResumeCommand struct{ queueName }

func (*queueResumeCommand) Help() string { return output.Examples("queue resume mail") }

func (c *queueResumeCommand) Run(ctx context.Context, r *remote) error {
	return c.show(ctx, r, pauseFlags(false))
}
