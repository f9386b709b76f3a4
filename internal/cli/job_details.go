package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

func (r *remote) showJob(ctx context.Context, j job.Job) error {
	var reasons []job.Reason
	if j.State == job.Waiting && !r.json {
		var err error
		if reasons, err = r.node.Explain(ctx, j.ID); err != nil {
			reasons = []job.Reason{{Text: "The node could not say: " + err.Error()}}
		}
	}
	return r.show(j, func(t *table) {
		t.add("Job", digits(j.ID))
		t.add("State", string(j.State))
		for i, reason := range reasons {
			t.add(when(i == 0, "Why"), reason.Text)
		}
		describeSettings(t, j)
		describeLife(t, j)
	})
}

func describeSettings(t *table, j job.Job) {
	t.add("Kind", j.Kind)
	t.detail("Payload", jsonText(j.Payload))
	t.add("Tenant", j.Tenant)
	t.add("Queue", j.Queue)
	t.add("Priority", string(j.Priority))
	t.detail("Key", j.Key)
	t.detail("Unique", optional(j.Unique, func(u job.Uniqueness) string { return u.Key }))
	t.detail("Serial", j.Serial)
	t.detail("Schedule", j.Schedule)
	t.detail("Labels", labelsText(j.Labels))
	t.detail("Trace", j.Traceparent)
	t.add("Attempts", fmt.Sprintf("%d of %d", j.Attempts, j.MaxAttempts))
	describePatience(t, j.Backoff, j.Timeout)
}

func describePatience(t *table, backoff job.BackoffPolicy, timeout job.Duration) {
	t.add("Backoff", span(backoff.Base)+" to "+span(backoff.Max))
	t.add("Timeout", cmp.Or(when(timeout == 0, "none"), span(timeout)))
}

func describeLife(t *table, j job.Job) {
	t.detail("Created", moment(j.CreatedAt, time.Local))
	t.detail("First due", when(!j.ScheduledFor.Equal(j.RunAt.Time), moment(j.ScheduledFor, time.Local)))
	t.detail("Due", moment(j.RunAt, time.Local))
	t.detail("Expires", moment(j.ExpiresAt, time.Local))
	t.detail("Started", moment(j.StartedAt, time.Local))
	t.detail("Worker", j.Worker)
	t.detail("Progress", optional(j.Progress, func(part float64) string { return fmt.Sprintf("%.0f%%", 100*part) }))
	t.detail("Checkpoint", jsonText(j.Checkpoint))
	for i, step := range j.Steps {
		t.add(when(i == 0, "Steps"), step.Name+", "+moment(step.At, time.Local)+when(!step.Until.IsZero(), ", sleeps until "+moment(step.Until, time.Local)))
	}
	t.detail("Finished", moment(j.FinishedAt, time.Local))
	t.detail("Result", jsonText(j.Result))
	t.detail("Cause", j.Cause)
	for i, failure := range j.Errors {
		t.add(when(i == 0, "Errors"), fmt.Sprintf("Attempt %d, %s", failure.Attempt, moment(failure.At, time.Local)))
		for line := range strings.Lines(failure.Error) {
			t.add("", "  "+strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
		}
	}
}

func lastError(j job.Job) string {
	if len(j.Errors) == 0 {
		return ""
	}
	return strings.TrimSpace(j.Errors[len(j.Errors)-1].Error)
}
