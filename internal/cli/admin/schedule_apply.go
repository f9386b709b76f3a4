package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/manifest"
	"github.com/ninesharp/ninesharp/internal/plainjson"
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

func (c *applyCommand) Run(ctx context.Context, s *session) error {
	scope, err := scheduleFilter(c.Tenant, c.Owner)
	if err != nil {
		return err
	}
	if c.Prune && scope.Owner == "" {
		return output.UsageErrorf("--prune needs --owner, so that it deletes only that owner's schedules")
	}
	file, err := openInput(c.File, s.Stdin)
	if err != nil {
		return err
	}
	defer file.Close()
	sender := fileSender{s, file.name, "schedules"}
	changes, err := c.plan(ctx, sender, file, scope)
	if err != nil {
		return fmt.Errorf("%w\nNothing was changed", err)
	}
	if !c.DryRun {
		if err := applyChanges(ctx, sender, changes); err != nil {
			return fmt.Errorf("%w\nOnly a part of the file may have been applied; it is safe to apply it again", err)
		}
	}
	return showChanges(s, changes, c.DryRun)
}

// dryRunAnswer is a schedule as it would be, and as it is now.
type dryRunAnswer struct {
	job.Schedule
	Current *job.Schedule `json:"current"`
}

type scheduleID struct{ tenant, name string }

// plan has the node check the whole file. It returns a change for each of the file's schedules, in order, and then the deletions.
func (c *applyCommand) plan(ctx context.Context, s fileSender, file inputFile, scope client.ScheduleFilter) ([]change, error) {
	items, err := manifest.Document(file.name, file, "schedules")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.name, err)
	}
	var changes []change
	lines := map[scheduleID]int{}
	for result, err := range sendItems[dryRunAnswer](ctx, s, inScope(scope, items), true) {
		if err := errors.Join(err, result.refusal); err != nil {
			return nil, err
		}
		answer := result.reply.value
		id := scheduleID{answer.Tenant, answer.Name}
		if first, repeated := lines[id]; repeated { // the node sees a repeat only within one batch
			problem := job.ErrInvalid.Problem("name", "the schedule %q is given more than once, first on line %d", id.name, first)
			return nil, s.itemError(result.item, problem)
		}
		lines[id] = result.item.Line
		changes = append(changes, newChange(result.item, answer))
		s.progress.Show("Checking", len(changes), len(items))
	}
	if !c.Prune {
		return changes, nil
	}
	for stored, err := range s.client.Schedules(ctx, scope) {
		if err != nil {
			return nil, err
		}
		if _, inFile := lines[scheduleID{stored.Tenant, stored.Name}]; !inFile {
			changes = append(changes, change{Schedule: stored, Change: changeDelete})
		}
	}
	return changes, nil
}

// inScope yields the items with the owner and the tenant that the flags give.
func inScope(scope client.ScheduleFilter, items []manifest.Item) iter.Seq2[manifest.Item, error] {
	return func(yield func(manifest.Item, error) bool) {
		for _, item := range items {
			item, ownerErr := withFlag(item, "owner", scope.Owner)
			item, tenantErr := withFlag(item, "tenant", scope.Tenant)
			if !yield(item, cmp.Or(tenantErr, ownerErr)) {
				return
			}
		}
	}
}

// withFlag sets a field from the flag of that name, if it was given.
// An item with another value is refused, as --prune would never find it.
func withFlag(item manifest.Item, name, value string) (manifest.Item, error) {
	if value == "" {
		return item, nil
	}
	if own := item.Field(name); own.Exists() && own.String() != value {
		return item, fmt.Errorf("line %d: %s: %q differs from --%s, which is %q", item.LineOf(name), name, own.String(), name, value)
	}
	return item.WithDefault(name, string(plainjson.Quote(value))), nil
}

// applyChanges deletes only once every schedule of the file is stored. It puts what the node stored into changes.
func applyChanges(ctx context.Context, s fileSender, changes []change) error {
	toStore := func(yield func(manifest.Item, error) bool) {
		for _, c := range changes {
			if c.Change != changeDelete && !yield(c.item, nil) {
				return
			}
		}
	}
	var done, refused int
	for result, err := range sendItems[job.Schedule](ctx, s, toStore, false) {
		if err != nil {
			return err
		}
		changes[done].Schedule = result.reply.value
		if result.refusal != nil {
			refused++
			s.noteRefusal(refused, result.refusal)
		}
		done++
		s.progress.Show("Applying", done, len(changes))
	}
	if refused > 0 {
		return fmt.Errorf("the node refused %s, so none was deleted", output.Count(refused, "schedule"))
	}
	for _, deletion := range changes[done:] {
		err := s.client.DeleteSchedule(ctx, deletion.Tenant, deletion.Name)
		if err != nil && !errors.Is(err, job.ErrNotFound) {
			return err
		}
		done++
		s.progress.Show("Applying", done, len(changes))
	}
	return nil
}
