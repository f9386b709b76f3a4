package admin

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/manifest"
)

type applyCommand struct {
	File   string  `arg:"" help:"A list under \"schedules\", or - for standard input."`
	Owner  *string `placeholder:"NAME" help:"The owner of every schedule in the file."`
	Tenant *string `placeholder:"NAME" help:"The tenant of every schedule in the file, and the only one that --prune looks at."`
	Prune  bool    `scoped:"" help:"Delete the schedules of --owner that the file no longer has."`
	DryRun bool    `help:"Only show what would change."`
}

func (*applyCommand) Help() string {
	return `The file is checked to its end before anything is changed. Its schedules have the API's fields:

  schedules:
    - name: nightly-report
      cron: "0 2 * * *"
      zone: Europe/Berlin
      missed: once
      job: {kind: report, payload: {full: true}}

` + output.Examples("schedule apply schedules.yaml", "schedule apply schedules.yaml --owner billing --prune --dry-run")
}

func (c *applyCommand) Run(ctx context.Context, r *remote) error {
	scope, err := scheduleScope{c.Tenant, c.Owner}.filter()
	if err != nil {
		return err
	}
	if c.Prune && scope.Owner == "" {
		return output.UsageErrorf("--prune needs --owner, so that it deletes only that owner's schedules")
	}
	file, err := openInput(c.File, r.Stdin)
	if err != nil {
		return err
	}
	defer file.close()
	sender := fileSender{r, file.name, "schedules"}
	changes, err := c.plan(ctx, sender, file, scope)
	if err != nil {
		return fmt.Errorf("%w\nNothing was changed", err)
	}
	if !c.DryRun {
		if err := carryOut(ctx, sender, changes); err != nil {
			return fmt.Errorf("%w\nOnly a part of the file may have been applied; it is safe to apply it again", err)
		}
	}
	return showChanges(r, changes, c.DryRun)
}

// draft is a dry run's answer: a schedule as it would be, and as it is.
type draft struct {
	job.Schedule
	Current *job.Schedule `json:"current"`
}

// plan has the node check the whole file, and returns what becomes of each schedule.
func (c *applyCommand) plan(ctx context.Context, s fileSender, file inputFile, scope client.ScheduleFilter) (changes []change, err error) {
	items, err := manifest.Document(file.name, file, "schedules")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.name, err)
	}
	lines := map[[2]string]int{}
	for answer, err := range send[draft](ctx, s, within(scope, items), true) {
		if err := errors.Join(err, answer.refusal); err != nil {
			return nil, err
		}
		wanted := answer.value.Schedule
		if first, twice := lines[idOf(wanted)]; twice { // the node sees a repeat only within one batch
			return nil, s.faultIn(answer.Item, job.ErrInvalid.Problem("name", "the schedule %q is given more than once, first on line %d", wanted.Name, first))
		}
		lines[idOf(wanted)] = answer.Line
		changes = append(changes, changeOf(answer.Item, answer.value))
		s.progress.Show("Checking", len(changes), len(items))
	}
	if !c.Prune {
		return changes, nil
	}
	for old, err := range s.node.Schedules(ctx, scope) {
		if err != nil {
			return nil, err
		}
		if _, kept := lines[idOf(old)]; !kept {
			changes = append(changes, change{Schedule: old, Change: removed})
		}
	}
	return changes, nil
}

func idOf(s job.Schedule) [2]string { return [2]string{s.Tenant, s.Name} }

// within gives each item the scope's owner and tenant. One that names another is a fault, as --prune would never find it.
func within(scope client.ScheduleFilter, items []manifest.Item) iter.Seq2[manifest.Item, error] {
	return func(yield func(manifest.Item, error) bool) {
		for _, item := range items {
			var err error
			for _, flag := range [][2]string{{"owner", scope.Owner}, {"tenant", scope.Tenant}} {
				name, value := flag[0], flag[1]
				if own := item.Field(name); value != "" && own.Exists() && own.String() != value {
					err = fmt.Errorf("line %d: %s: %q differs from --%[2]s, which is %[4]q", item.LineOf(name), name, own.String(), value)
				} else if value != "" {
					item = item.WithDefault(name, jsonString(value))
				}
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

// carryOut deletes only once every schedule of the file is stored.
func carryOut(ctx context.Context, s fileSender, changes []change) error {
	items := func(yield func(manifest.Item, error) bool) {
		for i := range changes {
			if changes[i].Change == removed || !yield(changes[i].item, nil) { // those to delete come last
				return
			}
		}
	}
	var refused refusals
	done := 0
	for answer, err := range send[job.Schedule](ctx, s, items, false) {
		if err != nil {
			return err
		}
		if changes[done].Schedule = answer.value; answer.refusal != nil {
			refused.add(s.remote, answer.refusal)
		}
		done++
		s.progress.Show("Applying", done, len(changes))
	}
	if refused.count > 0 {
		return fmt.Errorf("the node refused %s, so none was deleted", quantity(refused.count, "schedule"))
	}
	for _, gone := range changes[done:] {
		if err := s.node.DeleteSchedule(ctx, gone.Tenant, gone.Name); err != nil && !errors.Is(err, job.ErrNotFound) {
			return err
		}
		done++
		s.progress.Show("Applying", done, len(changes))
	}
	return nil
}
