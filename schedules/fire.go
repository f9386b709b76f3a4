package schedules

import (
	"errors"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
)

// One round's work is shared among its schedules. One with more to do goes on in a later round.
const (
	jobsPerRound  = 250
	bytesPerRound = 2 << 20
	stepsPerRound = 20_000 // occasions looked at
)

// Firings says what to do about schedules that are due. It leaves out any that it cannot read,
// and returns why.
func Firings(due []store.Schedule) ([]store.Firing, error) {
	firings, parsed := make([]store.Firing, 0, len(due)), rules{}
	var failed error
	for _, stored := range due {
		plan, err := decodePlan(stored)
		var o occasions
		if err == nil {
			o, err = parsed.occasionsOf(stored, plan)
		}
		if failed = errors.Join(failed, err); err == nil {
			jobs := max(1, min(jobsPerRound, bytesPerRound/len(stored.Plan))/len(due))
			firings = append(firings, o.fire(stored, jobs, max(1, stepsPerRound/len(due))))
		}
	}
	return firings, failed
}

// fire goes through the overdue occasions, oldest first, until it has so many jobs or has looked at so many.
func (o *occasions) fire(stored store.Schedule, jobs, steps int) store.Firing {
	f := store.Firing{ScheduleName: o.ScheduleName, Version: stored.Version, Alone: o.Overlap == job.OverlapSkip, Next: stored.Next}
	overdue := func(t time.Time) bool { return !t.IsZero() && !t.After(stored.ReadAt) }
	for ; overdue(f.Next) && len(f.Jobs) < jobs && steps > 0; steps-- {
		occasion := f.Next
		f.Next = o.after(occasion)
		if o.runs(stored.ReadAt.Sub(occasion), !overdue(f.Next)) {
			f.Jobs = append(f.Jobs, o.job(occasion))
		} else {
			f.Skipped++
		}
	}
	f.Behind = overdue(f.Next)
	return f
}

// runs reports whether an occasion that is this late gets a job.
func (o *occasions) runs(late time.Duration, latest bool) bool {
	switch {
	case o.CatchUp != nil && late > time.Duration(*o.CatchUp):
		return false
	case o.Missed == job.MissedAll:
		return true
	case o.Missed == job.MissedSkip:
		return latest && late <= time.Duration(o.Grace)
	}
	return latest
}
