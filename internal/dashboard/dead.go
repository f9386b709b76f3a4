package dashboard

import "github.com/ninesharp/ninesharp/api/job"

// Each group costs a look at one of its jobs, so only the largest are shown until more are asked for.
const (
	fewCauses  = 20
	manyCauses = 200
)

type deadView struct {
	*visit
	Causes       []job.Cause
	Total, Other int64
}

func dead(v *visit) (any, error) {
	view, limit := deadView{visit: v}, fewCauses
	if v.Form.Has("more") {
		limit, v.Every = manyCauses, slowUpdates
	}
	var stats job.Stats
	err := together(
		func() (err error) { stats, err = v.api.Stats(v.ctx); return err },
		func() (err error) { view.Causes, err = v.api.Causes(v.ctx, limit); return err },
	)
	view.Total, view.Other = stats.Jobs.Dead, uncovered(stats.Jobs.Dead, view.Causes, limit)
	return view, err
}

// uncovered counts the dead jobs of the groups that a limit cut off.
func uncovered(dead int64, causes []job.Cause, limit int) int64 {
	if len(causes) < limit {
		return 0
	}
	for _, cause := range causes {
		dead -= cause.Count
	}
	return max(dead, 0)
}
