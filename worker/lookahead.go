package worker

import "time"

// turnover is how recently a worker must have finished as many jobs as it has slots to look ahead.
const turnover = 500 * time.Millisecond

// lookahead decides how many tickets a worker holds beyond its free slots. With one in hand, a slot
// that comes free is filled in one round trip and not two. The price is that those jobs go before
// anything more urgent that comes meanwhile, so it is paid only while jobs are short.
type lookahead struct {
	slots int
	// finished counts jobs in the half of turnover that began at since, and before in the half before.
	finished, before int
	since            time.Time
}

// size counts jobs that have just finished, and returns the number of tickets: what the worker gets
// through in 10 ms, from a quarter of its slots up to all of them.
func (l *lookahead) size(finished int, now time.Time) int {
	if age := now.Sub(l.since); age >= turnover {
		l.before, l.finished, l.since = 0, 0, now
	} else if age >= turnover/2 {
		l.before, l.finished, l.since = l.finished, 0, l.since.Add(turnover/2)
	}
	l.finished += finished
	if l.before+l.finished < l.slots {
		return 0
	}
	return min(l.slots, max(l.slots/4, l.in10ms()))
}

func (l *lookahead) in10ms() int {
	return max(l.before, l.finished) / int(turnover/2/(10*time.Millisecond))
}

// quick reports whether the slots turn over within 20 ms.
func (l *lookahead) quick() bool { return 2*l.in10ms() >= l.slots }
