package checker

import (
	"cmp"
	"slices"

	"github.com/ninesharp/ninesharp/api/job"
)

// History is all that one run recorded.
type History struct {
	Submits   []*Submit
	Cancels   []*Cancel
	Runs      []*Run
	Ends      []*End
	Reports   []*Report
	Finals    []*Final
	Faults    []*Fault
	Limits    []*Limit
	Schedules []*Schedule
	Contests  []*Contest
	Counts    []*job.Counts
}

// Add adds events. The order matters only among one producer's submits.
func (h *History) Add(events ...Event) {
	for _, e := range events {
		add(&h.Submits, e.Submit)
		add(&h.Cancels, e.Cancel)
		add(&h.Runs, e.Run)
		add(&h.Ends, e.End)
		add(&h.Reports, e.Report)
		add(&h.Finals, e.Final)
		add(&h.Faults, e.Fault)
		add(&h.Limits, e.Limit)
		add(&h.Schedules, e.Schedule)
		add(&h.Contests, e.Contest)
		add(&h.Counts, e.Counts)
	}
}

func add[T any](list *[]*T, item *T) {
	if item != nil {
		*list = append(*list, item)
	}
}

// index is a history arranged for the checks.
type index struct {
	*History
	finals map[int64]*Final
	runs   map[int64][]*Run // of each job, in the order of their starts
	ends   map[int64]*End   // by lease
	// intents holds the earliest try with each payload that may have been applied.
	intents map[Sum]*Submit
}

func newIndex(h *History) *index {
	x := &index{
		History: h,
		finals:  make(map[int64]*Final, len(h.Finals)),
		runs:    make(map[int64][]*Run, len(h.Finals)),
		ends:    make(map[int64]*End, len(h.Ends)),
		intents: make(map[Sum]*Submit, len(h.Finals)),
	}
	for _, f := range h.Finals {
		x.finals[f.Job] = f
	}
	slices.SortFunc(h.Runs, func(a, b *Run) int { return cmp.Or(cmp.Compare(a.Started, b.Started), cmp.Compare(a.Lease, b.Lease)) })
	for _, r := range h.Runs {
		x.runs[r.Job] = append(x.runs[r.Job], r)
	}
	for _, e := range h.Ends {
		x.ends[e.Lease] = e
	}
	for _, s := range h.Submits {
		if first := x.intents[s.Sum]; s.Answer != Refused && (first == nil || s.Due < first.Due) {
			x.intents[s.Sum] = s
		}
	}
	return x
}

// heldUntil returns an instant before which a run's lease was surely valid. A frozen worker goes
// on long after its lease has gone, so how long the handler ran proves nothing past the first expiry.
func (x *index) heldUntil(r *Run) Millis {
	if f := x.finals[r.Job]; f != nil && f.Winner == r.Lease {
		return f.Finished
	}
	if end := x.ends[r.Lease]; end != nil {
		return min(end.At, r.Expires)
	}
	return r.Expires
}

// run returns the run of a job under a lease, or nil.
func (x *index) run(id, lease int64) *Run {
	for _, r := range x.runs[id] {
		if r.Lease == lease {
			return r
		}
	}
	return nil
}
