package dashboard

import (
	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

// slowUpdates is the seconds between updates of a page that makes Redis search.
const slowUpdates = 30

type jobsView struct {
	*visit
	client.Page[job.Job]
	Terms terms
	Tabs  []tab
}

// tab is a state, with how many jobs are in it if that is known without a search.
type tab struct {
	State   job.State
	Count   int64
	Counted bool
}

func jobs(v *visit) (any, error) {
	f := &form{visit: v}
	given, filter := readFilter(f)
	if f.err != nil {
		return nil, f.err
	}
	if given.Beyond("state", "kind", "tenant", "queue", "cause") {
		v.Every = slowUpdates
	}
	view := jobsView{visit: v, Terms: given}
	err := together(
		func() (err error) {
			view.Page, err = v.api.JobPage(v.ctx, filter, v.Form.Get("cursor"), pageSize)
			return err
		},
		func() (err error) { view.Tabs, err = readTabs(v, given); return err },
	)
	return view, err
}

func readTabs(v *visit, given terms) ([]tab, error) {
	c, counted, err := readCounts(v, given)
	return []tab{
		{job.Waiting, c.Waiting, counted}, {job.Running, c.Running, counted}, {job.Succeeded, c.Succeeded, counted},
		{job.Dead, c.Dead, counted}, {job.Cancelled, c.Cancelled, counted}, {job.Expired, c.Expired, counted},
	}, err
}

func readCounts(v *visit, given terms) (counts job.Counts, counted bool, err error) {
	switch {
	case !v.Watches():
	case !given.Beyond("state"):
		stats, err := v.api.Stats(v.ctx)
		return stats.Jobs, true, err
	case !given.Beyond("state", "tenant"):
		tenant, err := v.api.Tenant(v.ctx, given.Get("tenant"))
		return tenant.Jobs, true, err
	case !given.Beyond("state", "queue"):
		queue, err := v.api.Queue(v.ctx, given.Get("queue"))
		return queue.Jobs, true, err
	}
	return job.Counts{}, false, nil
}

// Moment returns the time that says most about a job in its state.
func (jobsView) Moment(j job.Job) job.Time {
	switch j.State {
	case job.Waiting:
		return j.RunAt
	case job.Running:
		return j.StartedAt
	}
	return j.FinishedAt
}
