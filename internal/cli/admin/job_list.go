package admin

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

// filterFlags choose jobs. One that is given empty goes to the node, which refuses it.
type filterFlags struct {
	State    *string `group:"Filters" placeholder:"STATE" choices:"waiting|running|succeeded|dead|cancelled|expired" help:"waiting, running, succeeded, dead, cancelled or expired."`
	Kind     *string `group:"Filters" placeholder:"NAME" help:"Of this kind."`
	Tenant   *string `group:"Filters" placeholder:"NAME" help:"Of this tenant. Default: all"`
	Queue    *string `group:"Filters" placeholder:"NAME" help:"In this queue."`
	Schedule *string `group:"Filters" placeholder:"NAME" help:"Made by this schedule."`
	Key      *string `group:"Filters" placeholder:"KEY" help:"With this idempotency key."`
	Label    *string `group:"Filters" placeholder:"NAME=VALUE" help:"With this label."`
	Error    *string `group:"Filters" placeholder:"TEXT" help:"With this text in the last error."`
	Cause    *string `group:"Filters" placeholder:"ID" help:"In this group of \"job causes\"."`
	Since    *string `group:"Filters" placeholder:"TIME" help:"In their state since this time or later. 2h means two hours ago."`
	Until    *string `group:"Filters" placeholder:"TIME" help:"In their state since this time or earlier."`
	Zone     *string `group:"Filters" placeholder:"ZONE" help:"The zone of a time with no offset, such as Europe/Berlin."`
}

func (f *filterFlags) filter() (filter job.Filter) {
	for name, value := range map[string]*string{
		"state": f.State, "kind": f.Kind, "tenant": f.Tenant, "queue": f.Queue, "schedule": f.Schedule, "key": f.Key, "label": f.Label,
		"error": f.Error, "cause": f.Cause, "since": pastTime(f.Since), "until": pastTime(f.Until), "zone": f.Zone,
	} {
		if value != nil {
			filter = filter.With(name, *value)
		}
	}
	return filter
}

// pastTime turns "2h", "2 hours ago" and "now" into times, and leaves anything else for the node to read.
func pastTime(given *string) *string {
	if given == nil {
		return nil
	}
	text := strings.ToLower(strings.TrimSpace(*given))
	ago, err := job.ParseDuration(strings.TrimSuffix(text, " ago"))
	if text != "now" && (err != nil || ago == 0) { // 0 could as well mean 1970
		return given
	}
	return new(time.Now().Add(-ago).UTC().Format(time.RFC3339Nano))
}

// screenful is how many jobs a table lists unless it is asked for more.
const screenful = 50

type jobListCommand struct {
	filterFlags
	Limit *uint `placeholder:"N" help:"The most to list; 0 is all. Default: 50, or all with --json"`
}

func (*jobListCommand) Help() string {
	return output.Examples(
		"job list --state dead --since 1h",
		"job list --tenant acme --label order=42",
		"job list --kind send-mail --json | jq .payload")
}

func (c *jobListCommand) Run(ctx context.Context, r *remote) error {
	limit, listed := 0, 0
	if c.Limit != nil {
		limit = int(*c.Limit)
	} else if !r.json {
		limit = screenful
	}
	err := columns[job.Job]{
		plural: "such jobs",
		titles: []string{"ID", "STATE", "KIND", "TENANT", "QUEUE", "ATTEMPTS", "DUE", "LAST ERROR"},
		cells: func(j job.Job) []string {
			return []string{digits(j.ID), string(j.State), j.Kind, j.Tenant, j.Queue,
				fmt.Sprintf("%d/%d", j.Attempts, j.MaxAttempts), relative(j.RunAt), output.Truncate(firstLine(lastError(j)), errorWidth)}
		},
	}.print(r, func(yield func(job.Job, error) bool) {
		for j, err := range r.node.Jobs(ctx, c.filter()) {
			if listed++; !yield(j, err) || listed == limit {
				return
			}
		}
	})
	if err == nil && c.Limit == nil && limit > 0 && listed == limit {
		r.Notef("These are the newest %d. --limit 0 lists all.", limit)
	}
	return err
}

type causesCommand struct {
	Limit int `default:"20" placeholder:"N" help:"The most groups to show, up to 1,000. Default: ${default}"`
}

func (*causesCommand) Help() string {
	return "The largest group comes first. Errors that differ only in numbers, addresses and quoted text count as one.\n\n" + output.Examples(
		"job causes")
}

func (c *causesCommand) Run(ctx context.Context, r *remote) error {
	if c.Limit < 1 {
		return output.UsageErrorf("--limit: expected 1 to 1,000, got %d", c.Limit)
	}
	causes, err := r.node.Causes(ctx, c.Limit)
	if err == nil && len(causes) == 0 && !r.json {
		r.Notef("There are no dead jobs.")
	}
	for i := 0; i < len(causes) && err == nil; i++ {
		cause := causes[i]
		err = r.show(cause, func(t *output.Table) {
			if i > 0 {
				t.Add()
			}
			t.Add(fmt.Sprintf("%s of the kind %s, the last %s", quantity(cause.Count, "dead job"), cause.Kind, relative(cause.DiedAt)))
			t.Add("  Error", output.Truncate(firstLine(cause.Error), 2*errorWidth))
			t.Add("  See one", fmt.Sprintf("ninesharp job get %d%s", cause.Job, r.sameServer()))
			t.Add("  Replay", fmt.Sprintf("ninesharp job replay --cause %s --all%s%s", shellWord(cause.Cause), gently(cause.Count), r.sameServer()))
		})
	}
	return err
}

// gently suggests a spread of about 100 jobs a second, in whole minutes.
func gently(count int64) string {
	const perMinute = 6000
	return when(count > 100, fmt.Sprintf(" --spread %dm", (count+perMinute-1)/perMinute))
}

// sameServer keeps a line that is suggested here from going to another node.
func (r *remote) sameServer() string {
	return when(timesTyped(r.command, "server") > 0, " --server "+shellWord(remoteFlagsOf(r.command).Server))
}

func shellWord(text string) string {
	if strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789_-./:") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
