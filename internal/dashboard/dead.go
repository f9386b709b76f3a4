package dashboard

import "github.com/ninesharp/ninesharp/api/job"

// Redis reads one job for each cause, so only the largest are shown until more are asked for.
const (
	defaultCauses = 20
	maxCauses     = 200
)

type deadView struct {
	*request
	Causes       []job.Cause
	Total, Other int64
}

func loadDead(req *request) (any, error) {
	view := deadView{request: req}
	limit := defaultCauses
	if req.Form.Has("more") {
		limit = maxCauses
		req.RefreshSeconds = slowRefreshSeconds
	}
	var stats job.Stats
	err := inParallel(
		func() (err error) { stats, err = req.api.Stats(req.ctx); return err },
		func() (err error) { view.Causes, err = req.api.Causes(req.ctx, limit); return err },
	)
	view.Total = stats.Jobs.Dead
	view.Other = countOtherDead(view.Total, view.Causes, limit)
	return view, err
}

// countOtherDead counts the dead jobs whose causes were cut off by the limit.
func countOtherDead(dead int64, causes []job.Cause, limit int) int64 {
	if len(causes) < limit {
		return 0
	}
	for _, cause := range causes {
		dead -= cause.Count
	}
	return max(dead, 0)
}
