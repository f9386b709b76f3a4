package dashboard

import (
	"context"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

// bulkStep is the most jobs that one post acts on, and so how often the progress moves.
const bulkStep = 2000

// The phases of a bulk action. All that it has reached travels in its form, so any node can take the next step.
const (
	counting = "counting"
	asking   = "asking"
	acting   = "acting"
	finished = "finished"
)

type bulkView struct {
	*visit
	Action      client.Action
	Verb, Past  string
	Terms       terms
	Sample      *job.Job // of a group of dead jobs
	Phase       string
	Cursor      string
	Total, Done int64
	Spread      job.Duration

	filter job.Filter
}

func readBulk(v *visit) (*bulkView, *form) {
	f := &form{visit: v}
	b := &bulkView{visit: v, Action: client.Action(f.text("do")), Spread: job.Duration(f.duration("spread"))}
	var state job.State
	switch b.Action {
	case client.ActionReplay:
		b.Verb, b.Past, state = "Replay", "Replayed", job.Dead
	case client.ActionCancel:
		b.Verb, b.Past, state = "Cancel", "Cancelled", job.Waiting
	case client.ActionPurge:
		b.Verb, b.Past = "Purge", "Purged"
	default:
		f.refuse("do", "expected replay, cancel or purge, got %.40q", b.Action)
	}
	if v.Form.Get("state") == "" { // so that the question names the state that the API would assume
		v.Form.Set("state", string(state))
	}
	if zone := f.text("zone"); zone != "" { // the times of the filter must mean what they did when it was counted
		v.now = v.now.In(zoneOrUTC(zone))
	}
	b.Terms, b.filter = readFilter(f)
	if b.Terms.Get("state") == string(job.Dead) && v.Watches() {
		v.Section = "Dead"
	}
	return b, f
}

// askBulk only counts, whatever its query says. A long count is left to the steps.
func askBulk(v *visit) (any, error) {
	b, f := readBulk(v)
	if f.err != nil {
		return nil, f.err
	}
	b.Phase = counting
	step, inTime, err := briefly(v, b.step)
	if inTime {
		b.advance(step)
	}
	if err != nil {
		return nil, err
	}
	return b, b.readSample()
}

func stepBulk(v *visit) (any, error) {
	b, f := readBulk(v)
	b.Phase, b.Cursor, b.Total, b.Done = f.text("phase"), f.text("cursor"), int64(f.whole("total")), int64(f.whole("done"))
	if b.Phase != counting && b.Phase != acting {
		f.refuse("phase", "expected counting or acting, got %.40q", b.Phase)
	}
	if f.err != nil {
		return nil, f.err
	}
	step, err := b.step(v.ctx)
	if err != nil {
		return nil, err
	}
	b.advance(step)
	return b, b.readSample()
}

func (b *bulkView) step(ctx context.Context) (client.BulkStep, error) {
	r := client.BulkRequest{Action: b.Action, Filter: b.filter, Cursor: b.Cursor, DryRun: b.Phase != acting, Force: b.Forced()}
	if !r.DryRun {
		r.Limit, r.Spread = bulkStep, time.Duration(b.Spread)
	}
	return b.api.Bulk(ctx, r)
}

func (b *bulkView) advance(step client.BulkStep) {
	next := asking
	if b.Phase == counting {
		b.Total += step.Count
	} else {
		b.Done += step.Count
		b.Total, next = max(b.Total, b.Done), finished
	}
	if b.Cursor = step.Next; b.Cursor == "" {
		b.Phase = next
	}
}

// readSample gives the question an error to show, since a group's name means nothing to people.
func (b *bulkView) readSample() error {
	if b.Phase != asking || !b.Terms.Any("cause") {
		return nil
	}
	page, err := b.api.JobPage(b.ctx, b.filter, "", 1)
	if len(page.Items) > 0 {
		b.Sample = &page.Items[0]
	}
	return err
}

// Forced reports whether the action stops jobs that are running.
func (b *bulkView) Forced() bool {
	return b.Action == client.ActionCancel && b.Terms.Get("state") == string(job.Running)
}

// Jobs writes a number of jobs with their state, as in "3 dead jobs".
func (b *bulkView) Jobs(n int64) string {
	if state := b.Terms.Get("state"); state != "" {
		return plural(n, state+" job")
	}
	return plural(n, "job")
}
