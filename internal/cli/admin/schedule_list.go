package admin

import (
	"cmp"
	"context"
	"net/http"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

// scheduleScope narrows a command to some schedules.
type scheduleScope struct{ tenant, owner *string }

// filter refuses an empty name, which the client would take for all.
func (s scheduleScope) filter() (filter client.ScheduleFilter, err error) {
	if filter.Tenant, err = checkedName("--tenant", s.tenant); err == nil {
		filter.Owner, err = checkedName("--owner", s.owner)
	}
	return filter, err
}

// checkedName returns "" only for a flag that was not given.
func checkedName(flag string, name *string) (string, error) {
	if name == nil {
		return "", nil
	}
	if err := job.CheckName(*name); err != nil {
		return "", output.UsageErrorf("%s: %w", flag, err)
	}
	return *name, nil
}

type scheduleListCommand struct {
	Tenant *string `placeholder:"NAME" help:"Of this tenant. Default: all"`
	Owner  *string `placeholder:"NAME" help:"Of this owner."`
}

func (*scheduleListCommand) Help() string {
	return output.Examples("schedule list", "schedule list --owner billing --json")
}

func (c *scheduleListCommand) Run(ctx context.Context, r *remote) error {
	filter, err := scheduleScope{c.Tenant, c.Owner}.filter()
	if err != nil {
		return err
	}
	return columns[job.Schedule]{
		plural: "such schedules",
		titles: []string{"NAME", "TENANT", "CRON", "ZONE", "KIND", "OWNER", "NEXT RUN", "LAST RUN"},
		cells: func(s job.Schedule) []string {
			return []string{s.Name, s.Tenant, s.Cron, s.Zone, s.Job.Kind, s.Owner, nextRun(s), cmp.Or(relative(s.LastRunAt), "never")}
		},
	}.print(r, r.node.Schedules(ctx, filter))
}

// nextRun gives the time on the schedule's own clocks.
func nextRun(s job.Schedule) string {
	return cmp.Or(when(s.Paused, "none while paused"), moment(s.NextRunAt, zoneOf(s.Zone)), "none, as it has ended")
}

type scheduleGetCommand struct{ scheduleName }

func (*scheduleGetCommand) Help() string {
	return output.Examples("schedule get nightly-report --tenant acme")
}

func (c *scheduleGetCommand) Run(ctx context.Context, r *remote) error {
	answer, err := askSchedule[job.Schedule](ctx, r, c.scheduleName, client.Request{Method: http.MethodGet}, nil)
	if err != nil {
		return err
	}
	s, zone := answer.value, zoneOf(answer.value.Zone)
	return r.show(answer, func(t *output.Table) {
		t.Add("Schedule", s.Name)
		t.Add("Tenant", s.Tenant)
		t.AddIfSet("Owner", s.Owner)
		t.Add("Cron", s.Cron)
		t.Add("Zone", s.Zone)
		t.Add("Clock changes", string(s.DSTGap)+" in a gap, "+string(s.DSTRepeat)+" in a repeat")
		t.Add("Missed", string(s.Missed)+when(s.Missed == job.MissedSkip, ", with a grace of "+span(s.Grace)))
		t.AddIfSet("Catch up", optional(s.CatchUp, span))
		t.Add("Overlap", string(s.Overlap))
		t.AddIfSet("Starts", moment(s.StartsAt, zone))
		t.AddIfSet("Ends", moment(s.EndsAt, zone))
		t.Add("Next run", nextRun(s))
		t.AddIfSet("Last run", moment(s.LastRunAt, zone))
		t.AddIfSet("Last job", optional(s.LastJob, digits))
		t.Add("Skipped", digits(s.Skipped))
		t.Add()
		t.Add("Kind", s.Job.Kind)
		t.AddIfSet("Payload", jsonText(s.Job.Payload))
		t.Add("Queue", s.Job.Queue)
		t.Add("Priority", string(s.Job.Priority))
		t.AddIfSet("Labels", labelsText(s.Job.Labels))
		t.AddIfSet("Jitter", when(s.Job.Jitter > 0, span(s.Job.Jitter)))
		t.Add("Attempts", "at most "+digits(s.Job.MaxAttempts))
		describePatience(t, s.Job.Backoff, s.Job.Timeout)
		t.AddIfSet("Expires after", optional(s.Job.ExpiresAfter, span))
	})
}
