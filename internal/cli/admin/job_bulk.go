package admin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/flags"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

// bulkStep is how many jobs go between two signs of progress.
const bulkStep = 5000

type bulkFlags struct {
	filterFlags
	All    bool `scoped:"" help:"Take every job that matches the filters."`
	DryRun bool `help:"Only count them."`
}

// run does every step of an action. Past is its verb in the past tense.
func (f *bulkFlags) run(ctx context.Context, r *remote, request client.BulkRequest, past string) error {
	if !f.All && !f.DryRun {
		return output.UsageErrorf("give %s--all to %s every job that matches the filters, or --dry-run to count them",
			when(request.Action != client.ActionPurge, "a job's id, or "), request.Action)
	}
	request.Filter, request.DryRun, request.Limit = f.filter(), f.DryRun, bulkStep
	if f.DryRun {
		past = "Counted"
	}
	var total int64
	for more := true; more; more = request.Cursor != "" {
		r.progress.Show(past, int(total), output.UnknownTotal)
		step, err := r.node.Bulk(ctx, request)
		if err != nil && total > 0 && !f.DryRun {
			return fmt.Errorf("%w\n%s at least %s before that; run it again for the rest", err, past, quantity(total, "job"))
		} else if err != nil {
			return err
		}
		total, request.Cursor = total+step.Count, step.Next
	}
	answer := map[string]any{"count": total, "next": nil}
	if f.DryRun {
		return r.done(answer, "Would %s %s.", request.Action, quantity(total, "job"))
	}
	return r.done(answer, "%s %s%s.", past, quantity(total, "job"), when(request.Spread > 0, ", spread over "+span(job.Duration(request.Spread))))
}

// eachID acts on jobs that are named one by one, and goes on past those that the node refuses.
func (f *bulkFlags) eachID(r *remote, ids []jobID, act func(id int64) error) error {
	for _, flag := range r.command.Selected().Flags {
		if flag.Name != "force" && timesTyped(r.command, flag.Name) > 0 || flag.Name == "dry-run" && f.DryRun {
			return output.UsageErrorf("--%s goes with filters, not with a job's id", flag.Name)
		}
	}
	var failures []error
	for _, id := range ids {
		err := act(int64(id))
		if failures = append(failures, err); err != nil && !errors.Is(err, job.ErrNotFound) && !errors.Is(err, job.ErrWrongState) {
			break
		}
	}
	return errors.Join(failures...)
}

type replayCommand struct {
	IDs []jobID `arg:"" name:"id" optional:"" help:"The jobs, unless filters choose them."`
	bulkFlags
	Spread flags.Duration `placeholder:"DURATION" help:"Give each a random run time within this long, so that they do not all start at once."`
}

func (*replayCommand) Help() string {
	return "Filters take dead jobs, unless --state says otherwise.\n\n" + output.Examples(
		"job replay 8231",
		"job replay --kind send-mail --since 2h --dry-run",
		"job replay --error 'connection refused' --all --spread 10m")
}

func (c *replayCommand) Run(ctx context.Context, r *remote) error {
	if len(c.IDs) == 0 {
		return c.run(ctx, r, client.BulkRequest{Action: client.ActionReplay, Spread: time.Duration(c.Spread)}, "Replayed")
	}
	return c.eachID(r, c.IDs, func(id int64) error {
		j, err := r.node.Replay(ctx, id)
		if err != nil {
			return err
		}
		return r.done(j, "Job %d is waiting again.", id)
	})
}

type cancelCommand struct {
	IDs []jobID `arg:"" name:"id" optional:"" help:"The jobs, unless filters choose them."`
	bulkFlags
	Force bool `scoped:"" help:"Cancel a job even if it is running. With filters, it goes with --state running."`
}

func (*cancelCommand) Help() string {
	return "Filters take waiting jobs, unless --state says otherwise. --key without --all names one job, in --tenant or the default tenant.\n\n" + output.Examples(
		"job cancel 8231 --force",
		"job cancel --key reminder-42 --tenant acme",
		"job cancel --kind newsletter --all")
}

func (c *cancelCommand) Run(ctx context.Context, r *remote) error {
	switch {
	case len(c.IDs) > 0:
		return c.eachID(r, c.IDs, func(id int64) error {
			var options []client.CancelOption
			if c.Force {
				options = append(options, client.Force())
			}
			if err := r.node.Cancel(ctx, id, options...); err != nil {
				return err
			}
			return r.done(map[string]any{"id": id, "state": job.Cancelled}, "Job %d is cancelled.", id)
		})
	case c.Key != nil && !c.All && !c.DryRun && c.filterFlags == filterFlags{Key: c.Key, Tenant: c.Tenant}:
		query := tenantQuery(c.Tenant)
		query.Set("key", *c.Key)
		query.Set("force", strconv.FormatBool(c.Force))
		if _, err := ask[any](ctx, r, client.Request{Method: http.MethodDelete, Path: "/v1/jobs?" + query.Encode()}, nil); err != nil {
			return err
		}
		return r.done(map[string]any{"key": *c.Key, "state": job.Cancelled}, "The job with the key %q is cancelled.", *c.Key)
	}
	return c.run(ctx, r, client.BulkRequest{Action: client.ActionCancel, Force: c.Force}, "Cancelled")
}

type purgeCommand struct{ bulkFlags }

func (*purgeCommand) Help() string {
	return "It takes jobs in every state, unless --state names one, and cannot be undone.\n\n" + output.Examples(
		"job purge --state dead --until 30d --dry-run",
		"job purge --label user=42 --all")
}

func (c *purgeCommand) Run(ctx context.Context, r *remote) error {
	return c.run(ctx, r, client.BulkRequest{Action: client.ActionPurge}, "Purged")
}
