package worker

import "time"

const (
	// A sync costs as much as a dozen jobs. A worker that gets busyLeases tiny jobs from one sync is
	// short of CPU and not of work, so it gains by waiting up to busyPause for a larger one.
	busyLeases = 16
	busyPause  = 4 * time.Millisecond
	// One tiny job in a batch may be slow, so the rest wait for it at most this long. Redis finishes a whole batch fastest.
	handlersPause = 10 * time.Millisecond
)

// linger holds a session's next sync back for a moment, when that lets it carry more.
type linger struct {
	slots  int
	timer  *time.Timer
	reason lingerReason
}

type lingerReason int

const (
	notLingering lingerReason = iota
	// forHandlers lets tiny jobs from a backlog all finish.
	forHandlers
	// forTickets gathers the tiny jobs that are being submitted.
	forTickets
	// forEarlyLeases keeps reports for the next claim, while jobs that were leased ahead of their run time wait.
	forEarlyLeases
)

// begin decides from a reply whether to linger.
func (l *linger) begin(reply *syncReply, jobsAreTiny bool) {
	var lastStart time.Duration
	for i := range reply.Leases {
		lastStart = max(lastStart, reply.Leases[i].StartIn)
	}
	switch {
	case reply.Backlog != 0 && jobsAreTiny:
		l.reason = forHandlers
		l.timer.Reset(handlersPause)
	case reply.Backlog == 0 && lastStart > 0:
		l.reason = forEarlyLeases
		l.timer.Reset(lastStart + time.Millisecond)
	case jobsAreTiny && len(reply.Leases) >= busyLeases:
		l.reason = forTickets
		l.timer.Reset(busyPause)
	}
}

func (l *linger) end() { l.reason = notLingering }

// holds reports whether a sync should wait, given how many jobs are running, finished and ready to claim.
func (l *linger) holds(running, reports, tickets int) bool {
	switch l.reason {
	case forHandlers:
		return running > 0
	case forTickets:
		return tickets < l.slots/2
	case forEarlyLeases:
		return tickets == 0 && running > 0 && running+reports < l.slots/2
	}
	return false
}
