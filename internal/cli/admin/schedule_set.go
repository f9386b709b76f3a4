package admin

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

type scheduleSetCommand struct {
	scheduleName
	Cron   string  `json:"cron" required:"" placeholder:"RULE" help:"When it fires, in quotes."`
	Missed *string `json:"missed,omitempty" placeholder:"all|once|skip" help:"Required. Of occasions that are overdue, run each, only the latest, or the latest only within --grace."`
	zoneFlags
	Grace    *job.Duration `json:"grace,omitempty" placeholder:"DURATION" help:"See --missed. Default: 15m"`
	CatchUp  *job.Duration `json:"catch_up,omitempty" placeholder:"DURATION" help:"Occasions older than this never run."`
	Overlap  *string       `json:"overlap,omitempty" placeholder:"allow|skip|wait" help:"For an occasion while one of its jobs is waiting or running. Default: allow"`
	StartsAt *string       `json:"starts_at,omitempty" placeholder:"TIME" help:"No occasion before this time."`
	EndsAt   *string       `json:"ends_at,omitempty" placeholder:"TIME" help:"No occasion after this time."`
	Paused   *bool         `json:"paused,omitempty" scoped:"" help:"Pause it, or with =false resume it. Default: as it is"`
	Owner    *string       `json:"owner,omitempty" placeholder:"NAME" help:"Who manages it."`
	Job      struct {
		Kind        string          `json:"kind" required:"" placeholder:"NAME" help:"The kind of its jobs."`
		PayloadFlag *string         `json:"-" name:"payload" placeholder:"JSON" help:"JSON, @FILE, or - for standard input."`
		Payload     json.RawMessage `json:"payload,omitempty" kong:"-"`
		templateFlags
	} `json:"job" embed:"" group:"Each job"`
}

func (*scheduleSetCommand) Help() string {
	return "It replaces the whole schedule: a setting that is left out goes back to its default.\n\n" + output.Examples(
		"schedule set nightly-report --cron '0 2 * * *' --zone Europe/Berlin --missed once --kind report",
		`schedule set sync --cron '*/5 * * * *' --missed skip --overlap skip --kind sync --payload '{"full":false}' --tenant acme`)
}

func (c *scheduleSetCommand) Run(ctx context.Context, s *session) error {
	payload, err := readPayload("--payload", c.Job.PayloadFlag, s.Stdin)
	if err != nil {
		return err
	}
	c.Job.Payload = payload
	answer, err := callSchedule[job.Schedule](ctx, s, c.scheduleName, client.Request{Method: http.MethodPut}, c)
	if err != nil {
		return err
	}
	s.noteRemarks("", answer.value.Remarks)
	return s.printResult(answer, "Set the schedule %s. Its next run: %s.", c.Name, formatNextRun(answer.value))
}
