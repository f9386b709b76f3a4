package schedules

import (
	"errors"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
)

// These limits on a tick are divided among its schedules. A schedule with more to do continues in a later tick.
const (
	jobsPerTick  = 250
	bytesPerTick = 2 << 20
	stepsPerTick = 20_000 // occasions looked at
)

// Firings decides which jobs the due schedules make. It leaves out any schedule that it cannot read,
// and returns those errors beside the other firings.
func Firings(due []store.Schedule) ([]store.Firing, error) {
	firings := make([]store.Firing, 0, len(due))
	rules := ruleCache{}
	var errs []error
	for _, stored := range due {
		c, err := rules.compileStored(stored)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		maxJobs := max(1, min(jobsPerTick, bytesPerTick/len(stored.Plan))/len(due))
		maxSteps := max(1, stepsPerTick/len(due))
		firings = append(firings, c.fire(stored, maxJobs, maxSteps))
	}
	return firings, errors.Join(errs...)
}

// fire goes through the overdue occasions, oldest first, until it has made maxJobs or looked at maxSteps.
func (c *compiled) fire(stored store.Schedule, maxJobs, maxSteps int) store.Firing {
	f := store.Firing{ScheduleName: c.ScheduleName, Version: stored.Version, Alone: c.Overlap == job.OverlapSkip, Next: stored.Next}
	now := stored.ReadAt
	for step := 0; step < maxSteps && len(f.Jobs) < maxJobs && isDue(f.Next, now); step++ {
		occasion := f.Next
		f.Next = c.next(occasion)
		isLatest := !isDue(f.Next, now)
		if c.shouldRun(now.Sub(occasion), isLatest) {
			f.Jobs = append(f.Jobs, c.submission(occasion))
		} else {
			f.Skipped++
		}
	}
	f.Behind = isDue(f.Next, now)
	return f
}

// isDue reports whether an occasion, which is zero if there is none, has come.
func isDue(occasion, now time.Time) bool { return !occasion.IsZero() && !occasion.After(now) }

// shouldRun reports whether an occasion that is this late gets a job.
func (c *compiled) shouldRun(late time.Duration, isLatest bool) bool {
	switch {
	case c.CatchUp != nil && late > time.Duration(*c.CatchUp):
		return false
	case c.Missed == job.MissedAll:
		return true
	case c.Missed == job.MissedSkip:
		return isLatest && late <= time.Duration(c.Grace)
	}
	return isLatest
}
