package worker

import "time"

const (
	// turnover is how recently a worker must have finished as many jobs as it has slots to look ahead.
	turnover = 500 * time.Millisecond
	// instant is the mean length of jobs that cost less than the sync that brings them.
	instant = 500 * time.Microsecond
)

// lookahead decides how many tickets a worker asks for. With one in hand, a slot that comes free is
// filled in one round trip and not two. But each goes before anything more urgent that comes
// meanwhile, so a worker holds some only while its jobs are short, and asks for few at a time.
type lookahead struct {
	slots int
	// The jobs finished in the half of turnover that began at since, and in the half before.
	recent, earlier finished
	since           time.Time
}

// finished is some jobs, and how long their handlers took in all.
type finished struct {
	jobs int
	took time.Duration
}

func (l *lookahead) count(more finished, now time.Time) {
	if age := now.Sub(l.since); age >= turnover {
		l.earlier, l.recent, l.since = finished{}, finished{}, now
	} else if age >= turnover/2 {
		l.earlier, l.recent, l.since = l.recent, finished{}, l.since.Add(turnover/2)
	}
	l.recent = finished{l.recent.jobs + more.jobs, l.recent.took + more.took}
}

func (l *lookahead) jobs() int { return l.earlier.jobs + l.recent.jobs }

// instant reports whether the jobs take next to no time, so that only whole batches are efficient.
func (l *lookahead) instant() bool {
	return l.jobs() >= l.slots && l.earlier.took+l.recent.took < time.Duration(l.jobs())*instant
}

// ahead returns how many tickets to hold beyond the free slots.
func (l *lookahead) ahead() int {
	switch {
	case l.instant():
		return l.slots
	case l.jobs() >= l.slots:
		return l.slots / 5
	}
	return 0
}

// portion returns the most unclaimed tickets to have out, however many slots are free.
func (l *lookahead) portion() int {
	if l.instant() {
		return 2 * l.slots
	}
	return max(32, l.slots/5)
}
