package checker

import "slices"

const (
	// floodBacklog is the backlog from which a tenant counts as a flood. It is well above the number of tickets that can be out.
	floodBacklog = 100
	// With fewer jobs than these, one lost ticket could decide the verdict.
	minSmallJobs       = 10
	minContestedStarts = 200
)

// checkFair checks that a small tenant gets past a flood, and that priorities share the starts in their order.
// It counts starts and not time, because an outage stops everyone alike. It judges the run as a whole,
// because any one job may lose its ticket to a fault and be overtaken by many.
func (x *index) checkFair(v *Verdict) {
	for _, c := range x.Contests {
		high, normal, low := x.tenantTimes(c.High), x.tenantTimes(c.Normal), x.tenantTimes(c.Low)
		behind, overtook := countOvertakes(x.waits(c.Small), normal)
		highStarts := high.contestedStarts(high, normal, low)
		normalStarts := normal.contestedStarts(high, normal, low)
		lowStarts := low.contestedStarts(high, normal, low)
		allStarts := highStarts + normalStarts + lowStarts
		if behind < minSmallJobs || allStarts < minContestedStarts {
			continue
		}

		v.Cases += behind
		if 2*overtook < behind {
			v.breach("only %d of tenant %s's %d jobs started before half of the flood that they found waiting", overtook, c.Small, behind)
		}
		inOrder := highStarts > normalStarts && normalStarts > lowStarts
		lowStarved := 100*lowStarts < allStarts
		if !inOrder || lowStarved {
			v.breach("with all three backed up, high, normal and low started %d, %d and %d jobs", highStarts, normalStarts, lowStarts)
		}
	}
}

// countOvertakes counts the jobs that arrived behind a flood, and those of them that started before half of it had.
func countOvertakes(waits map[int64]wait, flood tenantTimes) (behind, overtook int) {
	for _, w := range waits {
		backlog := flood.backlog(w.confirmed)
		if backlog < floodBacklog {
			continue
		}
		behind++
		startedMeanwhile := flood.startsBefore(w.started) - flood.startsBefore(w.confirmed)
		if startedMeanwhile < backlog/2 {
			overtook++
		}
	}
	return behind, overtook
}

// wait is when a job was confirmed, and when it first started.
type wait struct{ confirmed, started Millis }

// waits returns the wait of each of a tenant's jobs, by id.
func (x *index) waits(tenant string) map[int64]wait {
	waits := map[int64]wait{}
	for _, s := range x.Submits {
		_, seen := waits[s.Job]
		if s.Tenant != tenant || !s.Confirmed() || seen {
			continue
		}
		w := wait{confirmed: s.Answered, started: never}
		if runs := x.runs[s.Job]; len(runs) > 0 {
			w.started = runs[0].Started
		}
		waits[s.Job] = w
	}
	return waits
}

// tenantTimes is when one tenant's jobs were confirmed and first started. Both lists are sorted.
type tenantTimes struct{ confirmed, started []Millis }

func (x *index) tenantTimes(tenant string) (times tenantTimes) {
	for _, w := range x.waits(tenant) {
		times.confirmed = append(times.confirmed, w.confirmed)
		times.started = append(times.started, w.started)
	}
	slices.Sort(times.confirmed)
	slices.Sort(times.started)
	return times
}

func (t tenantTimes) startsBefore(at Millis) int {
	starts, _ := slices.BinarySearch(t.started, at)
	return starts
}

func (t tenantTimes) backlog(at Millis) int {
	confirmed, _ := slices.BinarySearch(t.confirmed, at)
	return confirmed - t.startsBefore(at)
}

// contestedStarts counts the tenant's starts that came while all three priorities had a flood waiting.
func (t tenantTimes) contestedStarts(high, normal, low tenantTimes) (starts int) {
	for _, at := range t.started {
		if min(high.backlog(at), normal.backlog(at), low.backlog(at)) >= floodBacklog {
			starts++
		}
	}
	return starts
}
