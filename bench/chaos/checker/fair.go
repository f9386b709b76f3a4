package checker

import (
	"math"
	"slices"
)

const (
	// flooded is the backlog from which a tenant counts as a flood, well beyond the tickets that can be out.
	flooded = 100
	// With fewer jobs than these, one lost ticket could decide the verdict.
	fewestSmall     = 10
	fewestContested = 200
)

// line is how one tenant's jobs came and first started, each in order of time.
type line struct{ confirmed, started []Millis }

func (l line) startsBefore(t Millis) int {
	n, _ := slices.BinarySearch(l.started, t)
	return n
}

func (l line) backlog(t Millis) int {
	n, _ := slices.BinarySearch(l.confirmed, t)
	return n - l.startsBefore(t)
}

// wait is one job's, from its confirmation to its first start.
type wait struct{ from, to Millis }

func (x *index) waits(tenant string) map[int64]wait {
	waits := map[int64]wait{}
	for _, s := range x.Submits {
		if _, seen := waits[s.Job]; s.Tenant != tenant || !s.Confirmed() || seen {
			continue
		}
		w := wait{s.Answered, math.MaxInt64}
		if runs := x.runs[s.Job]; len(runs) > 0 {
			w.to = runs[0].Started
		}
		waits[s.Job] = w
	}
	return waits
}

func (x *index) line(tenant string) (l line) {
	for _, w := range x.waits(tenant) {
		l.confirmed, l.started = append(l.confirmed, w.from), append(l.started, w.to)
	}
	slices.Sort(l.confirmed)
	slices.Sort(l.started)
	return l
}

// fair counts starts and not time, which an outage stops for all alike. It judges the run as a
// whole, since any one job may lose its ticket to a fault and be passed by many.
func (x *index) fair(v *Verdict) {
	for _, c := range x.Contests {
		high, normal, low := x.line(c.High), x.line(c.Normal), x.line(c.Low)
		behind, passed := 0, 0
		for _, w := range x.waits(c.Small) {
			if backlog := normal.backlog(w.from); backlog >= flooded {
				behind++
				if normal.startsBefore(w.to)-normal.startsBefore(w.from) < backlog/2 {
					passed++
				}
			}
		}
		contested := func(l line) (starts int) {
			for _, t := range l.started {
				if min(high.backlog(t), normal.backlog(t), low.backlog(t)) >= flooded {
					starts++
				}
			}
			return starts
		}
		h, n, l := contested(high), contested(normal), contested(low)
		if behind < fewestSmall || h+n+l < fewestContested {
			continue
		}
		v.Cases += behind
		if 2*passed < behind {
			v.breach("only %d of tenant %s's %d jobs started before half of the flood that they found waiting", passed, c.Small, behind)
		}
		if h <= n || n <= l || 100*l < h+n+l {
			v.breach("with all three backed up, high, normal and low started %d, %d and %d jobs", h, n, l)
		}
	}
}
