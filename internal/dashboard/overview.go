package dashboard

import (
	"cmp"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

const (
	mostConcerns = 3           // of each sort
	busiestShown = 5           // queues
	behindAfter  = time.Minute // of waiting, for a job that is due
)

type overviewView struct {
	*visit
	Stats                job.Stats
	Concerns             concerns
	Day                  bool
	Throughput, Lateness chart
	Forecast             forecastView
	Queues               []queueRow
}

// concerns is what needs attention, the worst of each sort first.
type concerns struct {
	Causes                     []job.Cause
	OtherDead                  int64
	Failing                    []job.FailingKind
	Unattended, Paused, Behind []queueRow
}

// Any reports whether there is something to show.
func (c concerns) Any() bool {
	return len(c.Causes)+len(c.Failing)+len(c.Unattended)+len(c.Paused)+len(c.Behind) > 0
}

func overview(v *visit) (any, error) {
	if !v.Watches() && v.Acts() {
		return elsewhere("/ui/jobs"), nil
	}
	view := overviewView{visit: v, Day: v.Form.Get("span") == string(job.LastDay)}
	span := job.LastHour
	if view.Day {
		span = job.LastDay
	}
	var history job.History
	var all []queueRow
	err := together(
		func() (err error) { view.Stats, err = v.api.Stats(v.ctx); return err },
		func() (err error) { history, err = v.api.History(v.ctx, span); return err },
		func() (err error) { view.Concerns.Causes, err = v.api.Causes(v.ctx, mostConcerns); return err },
		func() (err error) { view.Forecast, err = readForecast(v); return err },
		func() (err error) { all, _, err = readQueues(v, "", job.MaxBatch); return err },
	)
	if err != nil {
		return nil, err
	}
	view.Throughput, view.Lateness = throughput(v.clock, history), lateness(v.clock, history)
	view.Concerns.Failing = first(history.Failing, mostConcerns)
	view.Concerns.OtherDead = uncovered(view.Stats.Jobs.Dead, view.Concerns.Causes, mostConcerns)
	slices.SortStableFunc(all, func(a, b queueRow) int {
		return cmp.Or(cmp.Compare(b.Jobs.Due+b.Jobs.Running, a.Jobs.Due+a.Jobs.Running), cmp.Compare(b.Jobs.Waiting, a.Jobs.Waiting))
	})
	view.Concerns.addQueues(all)
	view.Queues = first(all, busiestShown)
	slices.SortFunc(view.Queues, func(a, b queueRow) int { return cmp.Compare(a.Name, b.Name) }) // or they would keep swapping places
	return view, nil
}

func (c *concerns) addQueues(queues []queueRow) {
	for _, q := range queues {
		switch {
		case q.Jobs.Due == 0:
		case q.Paused:
			c.Paused = first(append(c.Paused, q), mostConcerns)
		case q.Workers == 0:
			c.Unattended = first(append(c.Unattended, q), mostConcerns)
		case q.OldestDueSeconds >= behindAfter.Seconds():
			c.Behind = first(append(c.Behind, q), mostConcerns)
		}
	}
}

func first[T any](items []T, n int) []T { return items[:min(n, len(items))] }
