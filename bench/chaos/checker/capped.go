package checker

import (
	"cmp"
	"slices"
	"time"
)

// rateLead is how far ahead of its start a rate may grant a lease.
const rateLead = 10 * time.Millisecond

// capped sees only the leases that reached a worker, so it can miss a breach and cannot invent one.
// Its cases are those of the limit that was reached least often.
func (x *index) capped(v *Verdict) {
	var reached []int
	for _, limit := range x.Limits {
		var runs []*Run
		for _, r := range x.Runs {
			if f := x.finals[r.Job]; f != nil && (f.Tenant == limit.Tenant || f.Queue == limit.Queue) {
				runs = append(runs, r)
			}
		}
		if limit.MaxRunning > 0 {
			reached = append(reached, x.withinCap(v, limit, runs))
		}
		if limit.Rate > 0 {
			reached = append(reached, withinRate(v, limit, runs))
		}
	}
	if len(reached) > 0 {
		v.Cases = slices.Min(reached)
	}
}

// withinCap returns how many starts took the last slot.
func (x *index) withinCap(v *Verdict, limit *Limit, runs []*Run) (reached int) {
	var held []*Run
	for _, r := range runs {
		held = slices.DeleteFunc(append(held, r), func(other *Run) bool { return x.heldUntil(other) <= r.Started })
		if len(held) >= limit.MaxRunning {
			reached++
		}
		if len(held) > limit.MaxRunning {
			v.breach("tenant %s held %d leases at %d, with max_running %d", limit.Tenant, len(held), r.Started, limit.MaxRunning)
		}
	}
	return reached
}

// withinRate drains a bucket, and returns how many starts emptied it.
func withinRate(v *Verdict, limit *Limit, runs []*Run) (reached int) {
	perMilli := limit.Rate / 1000
	rounding := perMilli + 1e-6 // starts are known to the millisecond
	tokens, at := float64(limit.Burst), Millis(0)
	for _, r := range runs {
		tokens = min(float64(limit.Burst), tokens+float64(r.Started-at)*perMilli) - 1
		at = r.Started
		if tokens < 1 {
			reached++
		}
		if tokens < -rounding {
			v.breach("job %d's start at %d took %s past %g a second with a burst of %d",
				r.Job, r.Started, cmp.Or(limit.Tenant, limit.Queue), limit.Rate, limit.Burst)
			tokens = 0
		}
	}
	return reached
}
