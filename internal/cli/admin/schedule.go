package admin

import (
	"context"
	"net/http"
	"strings"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

type ScheduleCommand struct {
	remoteFlags
	Set      scheduleSetCommand    `cmd:"" help:"Make a schedule, or replace it."`
	Apply    applyCommand          `cmd:"" help:"Make the schedules match a YAML or JSON file."`
	Get      scheduleGetCommand    `cmd:"" help:"Show a schedule."`
	List     scheduleListCommand   `cmd:"" help:"List schedules."`
	Pause    schedulePauseCommand  `cmd:"" help:"Pause a schedule. Occasions during the pause never run."`
	Resume   scheduleResumeCommand `cmd:"" help:"End a pause."`
	Trigger  triggerCommand        `cmd:"" help:"Run a schedule's job now."`
	Backfill backfillCommand       `cmd:"" help:"Make a job for each past occasion that has none."`
	Delete   scheduleDeleteCommand `cmd:"" help:"Delete a schedule, and leave the jobs it has made."`
	Preview  previewCommand        `cmd:"" help:"Show when a cron rule would fire."`
}

func (*ScheduleCommand) Help() string {
	return output.Examples(
		"schedule preview '0 9 * * MON-FRI' --zone Europe/Berlin",
		"schedule apply schedules.yaml --dry-run",
		"schedule list")
}

// scheduleName is the start of each command on one schedule.
type scheduleName struct {
	Name   string  `json:"-" arg:"" help:"The schedule."`
	Tenant *string `json:"-" placeholder:"NAME" help:"Whose it is. Default: default"`
}

// askSchedule is ask for a request whose path is relative to a schedule's.
func askSchedule[T any](ctx context.Context, r *remote, s scheduleName, request client.Request, body any) (reply[T], error) {
	path, err := pathOf("schedules", s.Name)
	if err != nil {
		return reply[T]{}, err
	}
	request.Path = path + request.Path + "?" + tenantQuery(s.Tenant).Encode()
	return ask[T](ctx, r, request, body)
}

type schedulePauseCommand struct{ scheduleName }

func (*schedulePauseCommand) Help() string {
	return output.Examples("schedule pause nightly-report --tenant acme")
}

func (c *schedulePauseCommand) Run(ctx context.Context, r *remote) error {
	return c.setPaused(ctx, r, true)
}

type scheduleResumeCommand struct{ scheduleName }

func (*scheduleResumeCommand) Help() string { return output.Examples("schedule resume nightly-report") }

func (c *scheduleResumeCommand) Run(ctx context.Context, r *remote) error {
	return c.setPaused(ctx, r, false)
}

func (s scheduleName) setPaused(ctx context.Context, r *remote, paused bool) error {
	answer, err := askSchedule[job.Schedule](ctx, r, s, client.Request{Method: http.MethodPatch}, map[string]bool{"paused": paused})
	if err != nil {
		return err
	}
	if paused {
		return r.done(answer, "Paused the schedule %s.", s.Name)
	}
	return r.done(answer, "Resumed the schedule %s. Its next run: %s.", s.Name, nextRun(answer.value))
}

type scheduleDeleteCommand struct{ scheduleName }

func (*scheduleDeleteCommand) Help() string { return output.Examples("schedule delete nightly-report") }

func (c *scheduleDeleteCommand) Run(ctx context.Context, r *remote) error {
	if _, err := askSchedule[any](ctx, r, c.scheduleName, client.Request{Method: http.MethodDelete}, nil); err != nil {
		return err
	}
	return r.done(deleted(c.Name), "Deleted the schedule %s.", c.Name)
}

// deleted stands in, for --json, for an answer that has no body.
func deleted(name string) any { return map[string]any{"name": name, "deleted": true} }

type triggerCommand struct {
	scheduleName
	Key *string `placeholder:"KEY" help:"A repeat with this key makes no second job."`
}

func (*triggerCommand) Help() string {
	return output.Examples("schedule trigger nightly-report", "schedule trigger nightly-report --key deploy-81")
}

func (c *triggerCommand) Run(ctx context.Context, r *remote) error {
	request := post("/trigger")
	if request.Key = newKey(); c.Key != nil {
		if err := job.CheckKey(*c.Key); err != nil {
			return output.UsageErrorf("--key: %w", err)
		}
		request.Key = *c.Key
	}
	answer, err := askSchedule[job.Job](ctx, r, c.scheduleName, request, nil)
	if err != nil {
		return err
	}
	return r.showSubmitted(answer, c.Key != nil)
}

type backfillCommand struct {
	scheduleName
	From  *string `json:"from" required:"" placeholder:"TIME" help:"The start of the range. 3d means three days ago."`
	To    *string `json:"to" required:"" placeholder:"TIME" help:"Its end, or now. Both are included."`
	Zone  *string `json:"zone,omitempty" placeholder:"ZONE" help:"The zone of a time with no offset, such as Europe/Berlin."`
	Force bool    `json:"force" scoped:"" help:"Reach back past retention, though those occasions may have run."`
}

func (*backfillCommand) Help() string {
	return output.Examples("schedule backfill nightly-report --from 3d --to now",
		"schedule backfill nightly-report --from '2026-01-01 00:00' --to '2026-01-31 23:59' --zone Europe/Berlin --force")
}

func (c *backfillCommand) Run(ctx context.Context, r *remote) error {
	c.From, c.To = pastTime(c.From), pastTime(c.To)
	answer, err := askSchedule[struct{ Count int }](ctx, r, c.scheduleName, post("/backfill"), c)
	if err != nil {
		return err
	}
	return r.done(answer, "Made %s.", quantity(answer.value.Count, "job"))
}

type previewCommand struct {
	Cron string `json:"cron" arg:"" help:"The rule, in quotes."`
	clockFlags
	After *string `json:"after,omitempty" placeholder:"TIME" help:"Start after this time. Default: now"`
	Count int     `json:"count" default:"5" placeholder:"N" help:"How many occasions, up to 1,000. Default: ${default}"`
}

func (*previewCommand) Help() string {
	return output.Examples("schedule preview '*/15 * * * *'", "schedule preview '30 2 * * *' --zone Europe/Berlin --after '2030-03-29 00:00' --dst-gap skip")
}

func (c *previewCommand) Run(ctx context.Context, r *remote) error {
	answer, err := ask[struct{ Next []job.Time }](ctx, r, post("/v1/cron/preview"), c)
	if err != nil {
		return err
	}
	zone := zoneOf(optional(c.Zone, strings.TrimSpace))
	return r.show(answer, func(t *output.Table) {
		for _, at := range answer.value.Next {
			t.Add(at.In(zone).Format("Mon "+timeLayout), relative(at))
		}
	})
}
