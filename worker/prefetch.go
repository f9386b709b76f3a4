package worker

import "time"

const (
	// A worker prefetches only if it has finished as many jobs as it has slots within prefetchWindow.
	prefetchWindow = 500 * time.Millisecond
	// Jobs that average less than tinyJob cost less than the sync that fetches them.
	tinyJob = 500 * time.Microsecond
)

// prefetcher decides how many tickets a worker asks for. With a spare ticket, a slot that comes free
// is filled in one round trip and not two. But a spare ticket runs before any more urgent job that
// arrives meanwhile, so a worker prefetches only while its jobs are short, and asks for few at a time.
type prefetcher struct {
	slots int
	// The window slides in halves: current began at since, and previous is the half before it.
	current, previous completions
	since             time.Time
}

// completions counts finished jobs, and the total time that their handlers took.
type completions struct {
	jobs int
	took time.Duration
}

// record slides the window up to now, and adds the jobs that have finished since the last call.
func (p *prefetcher) record(done completions, now time.Time) {
	switch age := now.Sub(p.since); {
	case age >= prefetchWindow:
		p.previous = completions{}
		p.current = completions{}
		p.since = now
	case age >= prefetchWindow/2:
		p.previous = p.current
		p.current = completions{}
		p.since = p.since.Add(prefetchWindow / 2)
	}
	p.current.jobs += done.jobs
	p.current.took += done.took
}

func (p *prefetcher) jobs() int { return p.previous.jobs + p.current.jobs }

// jobsAreTiny reports whether the jobs take so little time that only whole batches are efficient.
func (p *prefetcher) jobsAreTiny() bool {
	took := p.previous.took + p.current.took
	return p.jobs() >= p.slots && took < time.Duration(p.jobs())*tinyJob
}

// prefetch returns how many tickets to hold beyond the free slots.
func (p *prefetcher) prefetch() int {
	switch {
	case p.jobsAreTiny():
		return p.slots
	case p.jobs() >= p.slots:
		return p.slots / 5
	}
	return 0
}

// maxUnclaimed returns the most tickets to ask for at a time, however many slots are free.
func (p *prefetcher) maxUnclaimed() int {
	if p.jobsAreTiny() {
		return 2 * p.slots
	}
	return max(32, p.slots/5)
}
