package admin

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

func (r *remote) showJob(ctx context.Context, j job.Job) error {
	var reasons []job.Reason
	if j.State == job.Waiting && !r.json {
		var err error
		if reasons, err = r.node.Explain(ctx, j.ID); err != nil {
			reasons = []job.Reason{{Text: "The node could not say: " + err.Error()}}
		}
	}
	return r.show(j, func(t *output.Table) {
		t.Add("Job", digits(j.ID))
		t.Add("State", string(j.State))
		for i, reason := range reasons {
			t.Add(when(i == 0, "Why"), reason.Text)
		}
		describeSettings(t, j)
		describeLife(t, j)
	})
}

func describeSettings(t *output.Table, j job.Job) {
	t.Add("Kind", j.Kind)
	t.AddIfSet("Payload", jsonText(j.Payload))
	t.Add("Tenant", j.Tenant)
	t.Add("Queue", j.Queue)
	t.Add("Priority", string(j.Priority))
	t.AddIfSet("Key", j.Key)
	t.AddIfSet("Unique", optional(j.Unique, func(u job.Uniqueness) string { return u.Key }))
	t.AddIfSet("Serial", j.Serial)
	t.AddIfSet("Schedule", j.Schedule)
	t.AddIfSet("Labels", labelsText(j.Labels))
	t.AddIfSet("Trace", j.Traceparent)
	t.Add("Attempts", fmt.Sprintf("%d of %d", j.Attempts, j.MaxAttempts))
	describePatience(t, j.Backoff, j.Timeout)
}

func describePatience(t *output.Table, backoff job.BackoffPolicy, timeout job.Duration) {
	t.Add("Backoff", span(backoff.Base)+" to "+span(backoff.Max))
	t.Add("Timeout", cmp.Or(when(timeout == 0, "none"), span(timeout)))
}

func describeLife(t *output.Table, j job.Job) {
	t.AddIfSet("Created", moment(j.CreatedAt, time.Local))
	t.AddIfSet("First due", when(!j.ScheduledFor.Equal(j.RunAt.Time), moment(j.ScheduledFor, time.Local)))
	t.AddIfSet("Due", moment(j.RunAt, time.Local))
	t.AddIfSet("Expires", moment(j.ExpiresAt, time.Local))
	t.AddIfSet("Started", moment(j.StartedAt, time.Local))
	t.AddIfSet("Worker", j.Worker)
	t.AddIfSet("Progress", optional(j.Progress, func(part float64) string { return fmt.Sprintf("%.0f%%", 100*part) }))
	t.AddIfSet("Checkpoint", jsonText(j.Checkpoint))
	for i, step := range j.Steps {
		t.Add(when(i == 0, "Steps"), step.Name+", "+moment(step.At, time.Local)+when(!step.Until.IsZero(), ", sleeps until "+moment(step.Until, time.Local)))
	}
	t.AddIfSet("Finished", moment(j.FinishedAt, time.Local))
	t.AddIfSet("Result", jsonText(j.Result))
	t.AddIfSet("Cause", j.Cause)
	for i, failure := range j.Errors {
		t.Add(when(i == 0, "Errors"), fmt.Sprintf("Attempt %d, %s", failure.Attempt, moment(failure.At, time.Local)))
		for line := range strings.Lines(failure.Error) {
			t.Add("", "  "+strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
		}
	}
}

func lastError(j job.Job) string {
	if len(j.Errors) == 0 {
		return ""
	}
	return strings.TrimSpace(j.Errors[len(j.Errors)-1].Error)
}
