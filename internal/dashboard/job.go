package dashboard

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

type jobView struct {
	*visit
	job.Job
	Reasons  []job.Reason
	Failures []job.Failure // newest first
}

func oneJob(v *visit) (any, error) {
	f := &form{visit: v}
	id := f.id()
	if f.err != nil {
		return nil, f.err
	}
	view := jobView{visit: v}
	err := together(
		func() (err error) { view.Job, err = v.api.Get(v.ctx, id); return err },
		func() (err error) { view.Reasons, err = v.api.Explain(v.ctx, id); return err },
	)
	view.Failures = slices.Clone(view.Errors)
	slices.Reverse(view.Failures)
	if view.State.Finished() {
		v.Every = 10
	}
	return view, err
}

// Remedy returns the page where a reason for waiting can be looked into, if the visitor has one.
func (j jobView) Remedy(reason job.Reason) *menuItem {
	if reason.Code == job.ReasonInLine && j.WaitsFor != 0 {
		return &menuItem{fmt.Sprint("Open job ", j.WaitsFor), jobLink(j.WaitsFor)}
	}
	if !j.Watches() {
		return nil
	}
	switch reason.Code {
	case job.ReasonTenantPaused, job.ReasonTenantCap, job.ReasonTenantRate:
		return &menuItem{"Open the tenant", link("/ui/tenant", "name", j.Tenant)}
	case job.ReasonQueuePaused, job.ReasonQueueRate, job.ReasonBacklog:
		return &menuItem{"Open the queue", link("/ui/queue", "name", j.Queue)}
	case job.ReasonNoWorker:
		return &menuItem{"See the workers", "/ui/workers"}
	}
	return nil
}

// NotDue reports whether the job waits for its time.
func (j jobView) NotDue() bool { return j.State == job.Waiting && j.Ahead(j.RunAt) }

// Took is how long the last attempt of a finished job ran, or "" if the job did not end with one.
func (j jobView) Took() string {
	if j.StartedAt.IsZero() || j.State != job.Succeeded && j.State != job.Dead {
		return ""
	}
	return lasting(j.FinishedAt.Sub(j.StartedAt.Time))
}

func jobLink(id int64) string { return link("/ui/job", "id", id) }

// onJob makes an action of something done to the job that a form names.
func onJob(notice string, do func(f *form, id int64) error) action {
	return func(v *visit) (outcome, error) {
		f := &form{visit: v}
		id := f.id()
		if f.err != nil {
			return outcome{}, f.err
		}
		return outcome{jobLink(id), fmt.Sprintf("Job %d %s.", id, notice)}, do(f, id)
	}
}

func replayJob(f *form, id int64) error {
	_, err := f.api.Replay(f.ctx, id)
	return err
}

func cancelJob(f *form, id int64) error {
	if f.flag("force") {
		return f.api.Cancel(f.ctx, id, client.Force())
	}
	return f.api.Cancel(f.ctx, id)
}

func runJobNow(f *form, id int64) error {
	_, err := f.api.Edit(f.ctx, id, job.Delay(0))
	return err
}

// editJob sends only what differs from the job, so that saving the form does not cost it its place.
func editJob(f *form, id int64) error {
	j, err := f.api.Get(f.ctx, id)
	if err != nil {
		return err
	}
	var changes []job.Option
	if at := f.instant("run_at", f.now.Location()); !at.IsZero() {
		changes = append(changes, job.At(at))
	}
	if priority := job.Priority(f.text("priority")); priority != j.Priority {
		changes = append(changes, priority)
	}
	if queue := f.text("queue"); queue != j.Queue {
		changes = append(changes, job.Queue(queue))
	}
	if most := f.whole("max_attempts"); most != j.MaxAttempts {
		changes = append(changes, job.MaxAttempts(most))
	}
	var payload, was bytes.Buffer
	if err := json.Compact(&payload, []byte(f.text("payload"))); err != nil {
		f.refuse("payload", "expected JSON: %v", err)
	}
	if json.Compact(&was, j.Payload) != nil || !bytes.Equal(payload.Bytes(), was.Bytes()) {
		changes = append(changes, job.Payload(json.RawMessage(payload.Bytes())))
	}
	if f.err != nil || len(changes) == 0 {
		return f.err
	}
	_, err = f.api.Edit(f.ctx, id, changes...)
	return err
}
