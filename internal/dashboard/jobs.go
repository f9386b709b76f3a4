package dashboard

import (
	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

// slowRefreshSeconds is the refresh interval of a page that makes Redis search.
const slowRefreshSeconds = 30

type jobsView struct {
	*request
	client.Page[job.Job]
	Filter filterParams
	Tabs   []tab
}

// tab is a state, with how many jobs are in it if that is known without a search.
type tab struct {
	State   job.State
	Count   int64
	Counted bool
}

func loadJobs(req *request) (any, error) {
	f := &form{request: req}
	params, filter := readFilter(f)
	if f.err != nil {
		return nil, f.err
	}
	if params.HasOtherThan("state", "kind", "tenant", "queue", "cause") {
		req.RefreshSeconds = slowRefreshSeconds
	}
	view := jobsView{request: req, Filter: params}
	err := inParallel(
		func() (err error) {
			view.Page, err = req.api.JobPage(req.ctx, filter, req.Form.Get("cursor"), pageSize)
			return err
		},
		func() (err error) { view.Tabs, err = readTabs(req, params); return err },
	)
	return view, err
}

func readTabs(req *request, params filterParams) ([]tab, error) {
	counts, known, err := readCounts(req, params)
	return []tab{
		{job.Waiting, counts.Waiting, known},
		{job.Running, counts.Running, known},
		{job.Succeeded, counts.Succeeded, known},
		{job.Dead, counts.Dead, known},
		{job.Cancelled, counts.Cancelled, known},
		{job.Expired, counts.Expired, known},
	}, err
}

// readCounts returns the filter's counts by state, if the API keeps them: for all jobs, one tenant or one queue.
func readCounts(req *request, params filterParams) (counts job.Counts, known bool, err error) {
	if !req.CanViewAll() {
		return job.Counts{}, false, nil
	}
	switch {
	case !params.HasOtherThan("state"):
		stats, err := req.api.Stats(req.ctx)
		return stats.Jobs, true, err
	case !params.HasOtherThan("state", "tenant"):
		tenant, err := req.api.Tenant(req.ctx, params.Get("tenant"))
		return tenant.Jobs, true, err
	case !params.HasOtherThan("state", "queue"):
		queue, err := req.api.Queue(req.ctx, params.Get("queue"))
		return queue.Jobs, true, err
	}
	return job.Counts{}, false, nil
}

// StateTime returns the time that a list shows for a job: when it is due, started or finished.
func (jobsView) StateTime(j job.Job) job.Time {
	switch j.State {
	case job.Waiting:
		return j.RunAt
	case job.Running:
		return j.StartedAt
	}
	return j.FinishedAt
}
