package admin

import (
	"cmp"
	"context"
	"strconv"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

// QueueCommand is ninesharp queue.
type QueueCommand struct {
	nodeFlags
	List   queueListCommand   `cmd:"" default:"1" help:"List the queues that have a job, a setting or a worker."`
	Get    queueGetCommand    `cmd:"" help:"Show a queue's limits and counts."`
	Set    queueSetCommand    `cmd:"" help:"Change a queue's limits, which hold over all tenants."`
	Pause  queuePauseCommand  `cmd:"" help:"Start none of a queue's jobs."`
	Resume queueResumeCommand `cmd:"" help:"End a pause."`
}

// Help is the long text of --help.
func (*QueueCommand) Help() string { return output.Examples("queue list", "queue pause mail") }

type queueListCommand struct{}

func (*queueListCommand) Help() string { return output.Examples("queue list") }

func (*queueListCommand) Run(ctx context.Context, s *session) error {
	return columns[job.QueueStatus]{
		plural: "queues",
		titles: []string{"NAME", "WAITING", "DUE", "RUNNING", "DEAD", "OLDEST DUE", "RATE", "STATE"},
		cells: func(q job.QueueStatus) []string {
			return []string{q.Name, itoa(q.Jobs.Waiting), itoa(q.Jobs.Due), itoa(q.Jobs.Running), itoa(q.Jobs.Dead),
				formatOldestDue(q.Stats), formatOptional(q.Rate, formatRate), formatPaused(q.Paused)}
		},
	}.print(s, s.client.Queues(ctx))
}

type queueName struct {
	Name string `arg:"" help:"The queue."`
}

// show shows the queue, after a change unless that is nil.
func (n queueName) show(ctx context.Context, s *session, change any) error {
	answer, err := callSettings[job.QueueStatus](ctx, s, "queues", n.Name, change)
	if err != nil {
		return err
	}
	q := answer.value
	return s.show(answer, func(t *output.Table) {
		t.Add("Queue", q.Name)
		t.Add("Rate", cmp.Or(formatOptional(q.Rate, formatRate), "no limit"))
		t.Add("Burst", itoa(q.Burst))
		t.Add("Paused", strconv.FormatBool(q.Paused))
		describeStats(t, q.Stats)
	})
}

type queueGetCommand struct{ queueName }

func (*queueGetCommand) Help() string { return output.Examples("queue get mail") }

func (c *queueGetCommand) Run(ctx context.Context, s *session) error { return c.show(ctx, s, nil) }

type queueSetCommand struct {
	queueName
	rateFlags
}

func (*queueSetCommand) Help() string {
	return settingsHelp + output.Examples("queue set mail --rate 14 --burst 14", "queue set mail --rate default")
}

func (c *queueSetCommand) Run(ctx context.Context, s *session) error {
	if c.rateFlags == (rateFlags{}) {
		return output.UsageErrorf("there is nothing to change; give --rate, --burst or --paused")
	}
	return c.show(ctx, s, c.rateFlags)
}

type queuePauseCommand struct{ queueName }

func (*queuePauseCommand) Help() string { return output.Examples("queue pause mail") }

func (c *queuePauseCommand) Run(ctx context.Context, s *session) error {
	return c.show(ctx, s, pauseFlags(true))
}

type queueResumeCommand struct{ queueName }

func (*queueResumeCommand) Help() string { return output.Examples("queue resume mail") }

func (c *queueResumeCommand) Run(ctx context.Context, s *session) error {
	return c.show(ctx, s, pauseFlags(false))
}
