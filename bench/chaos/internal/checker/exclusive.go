package checker

import (
	"cmp"
	"slices"
)

// checkExclusive checks that no two handlers of one serial queue ran at once, by the workers' own clocks.
// A handler that outlives its lease is promised nothing, so only the time within its first lease counts.
func (x *index) checkExclusive(v *Verdict) {
	cancelledAt := map[int64]Millis{}
	for _, c := range x.Cancels {
		if c.Force && c.Confirmed() {
			cancelledAt[c.Job] = c.Answered
		}
	}
	for _, runs := range x.runsBySerialQueue() {
		slices.SortFunc(runs, func(a, b *Run) int { return cmp.Or(cmp.Compare(a.Began, b.Began), cmp.Compare(a.Lease, b.Lease)) })
		for i := 1; i < len(runs); i++ {
			previous, r := runs[i-1], runs[i]
			if r.Began < x.ranUntil(previous) {
				v.breach("job %d's handler began at %d, while job %d's was running under lease %d", r.Job, r.Began, previous.Job, previous.Lease)
			}
			if at, wasCancelled := cancelledAt[previous.Job]; wasCancelled && at < x.ranUntil(previous) {
				v.Cases++
			}
		}
	}
}

func (x *index) runsBySerialQueue() map[tenantKey][]*Run {
	queues := map[tenantKey][]*Run{}
	for _, r := range x.Runs {
		if s := x.firstTries[r.Sum]; s != nil && s.Serial != "" && r.Began < r.Expires {
			queue := tenantKey{s.Tenant, s.Serial}
			queues[queue] = append(queues[queue], r)
		}
	}
	return queues
}

// ranUntil returns when a handler returned, or when its lease would first have run out if that is sooner.
func (x *index) ranUntil(r *Run) Millis {
	if end := x.ends[r.Lease]; end != nil {
		return min(end.At, r.Expires)
	}
	return r.Expires
}
