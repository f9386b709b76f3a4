package checker

import (
	"slices"

	"github.com/ninesharp/ninesharp/api/job"
)

// kept checks that whatever was confirmed is still there, and that each job ended in a state that something explains.
func (x *index) kept(v *Verdict) {
	for _, s := range x.Submits {
		if !s.Confirmed() {
			continue
		}
		if v.Cases++; x.finals[s.Job] == nil {
			v.breach("job %d was confirmed at %d and is gone", s.Job, s.Answered)
		}
	}
	for id, runs := range x.runs {
		if x.finals[id] == nil {
			v.breach("job %d ran under lease %d and is gone", id, runs[0].Lease)
		}
	}
	for _, r := range x.Reports {
		if f := x.finals[r.Job]; f != nil && !r.Renew && r.Confirmed() && f.Winner != r.Lease {
			v.breach("job %d's success under lease %d was confirmed, but its result is from lease %d", r.Job, r.Lease, f.Winner)
		}
	}
	cancelled := x.cancelsKept(v)
	for _, f := range x.Finals {
		if why := x.unexplained(f, cancelled[f.Job]); why != "" {
			v.breach("job %d is %s, %s", f.Job, f.State, why)
		}
	}
	x.countsAgree(v)
	x.occasionsKept(v)
	x.nothingConfirmedAlone(v)
}

// cancelsKept returns the jobs that may have been cancelled.
func (x *index) cancelsKept(v *Verdict) map[int64]bool {
	maybe := map[int64]bool{}
	for _, c := range x.Cancels {
		maybe[c.Job] = maybe[c.Job] || c.Answer != Refused
		f, runs := x.finals[c.Job], x.runs[c.Job]
		switch {
		case f == nil || !c.Confirmed():
		case f.State != job.Cancelled:
			v.breach("job %d's cancel was confirmed, but it is %s", c.Job, f.State)
		case len(runs) > 0 && runs[len(runs)-1].Started > c.Answered:
			v.breach("job %d started after its cancel was confirmed", c.Job)
		}
	}
	return maybe
}

// unexplained says what is wrong with a job's final state, or returns "".
func (x *index) unexplained(f *Final, maybeCancelled bool) string {
	switch f.State {
	case job.Succeeded:
		if end := x.ends[f.Winner]; end == nil || end.Outcome != job.OutcomeSucceeded || x.run(f.Job, f.Winner) == nil {
			return "but no worker recorded that success"
		}
	case job.Dead:
		gaveUp := func(r *Run) bool { return x.ends[r.Lease] != nil && x.ends[r.Lease].Permanent }
		if !f.Exhausted && !slices.ContainsFunc(x.runs[f.Job], gaveUp) {
			return "with attempts left and no permanent failure"
		}
	case job.Cancelled:
		if !maybeCancelled {
			return "but nobody cancelled it"
		}
	case job.Expired:
		if s := x.intents[f.Sum]; s == nil || !s.Expires {
			return "but it had no expiry"
		}
	default:
		return "though the faults had healed and the workers were idle"
	}
	return ""
}

// countsAgree finds a job that is in two states, or in none, by the store's own counts.
func (x *index) countsAgree(v *Verdict) {
	if len(x.finals) != len(x.Finals) {
		v.breach("%d jobs have only %d ids", len(x.Finals), len(x.finals))
	}
	for _, c := range x.Counts {
		read := tally(x.Finals)
		if read.Due = c.Due; read != *c {
			v.breach("the store counts %+v, but its jobs add up to %+v", *c, read)
		}
	}
}

func tally(finals []*Final) job.Counts {
	states := map[job.State]int64{}
	for _, f := range finals {
		states[f.State]++
	}
	return job.Counts{
		Waiting: states[job.Waiting], Running: states[job.Running], Succeeded: states[job.Succeeded],
		Dead: states[job.Dead], Cancelled: states[job.Cancelled], Expired: states[job.Expired],
	}
}

func (x *index) occasionsKept(v *Verdict) {
	made := x.occasions()
	for _, s := range x.Schedules {
		for at := s.First; at <= s.Last; at = at.Add(s.Every) {
			if len(made[occasion{s.Name, at}]) == 0 {
				v.breach("schedule %s made no job for its occasion at %d", s.Name, at)
			}
		}
	}
}

// nothingConfirmedAlone checks that a primary without replicas confirms nothing, whether or not that was then lost.
func (x *index) nothingConfirmedAlone(v *Verdict) {
	for _, f := range x.Faults {
		if f.Isolated == 0 {
			continue
		}
		for _, s := range x.Submits {
			if s.Confirmed() && s.Sent > f.Isolated && s.Answered < f.Replaceable {
				v.breach("job %d was confirmed at %d by a primary that was cut off from its replicas", s.Job, s.Answered)
			}
		}
		for _, r := range x.Runs {
			if r.Started > f.Isolated.Add(rateLead) && r.Began < f.Replaceable {
				v.breach("lease %d was granted at %d by a primary that was cut off from its replicas", r.Lease, r.Started)
			}
		}
	}
}
