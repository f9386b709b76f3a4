package checker

// checkSerial checks that each job of a serial queue started only after all those before it had finished.
func (x *index) checkSerial(v *Verdict) {
	lastToFinish := map[tenantKey]*Final{} // among each queue's jobs so far
	seen := map[int64]bool{}
	for _, s := range x.Submits {
		f := x.finals[s.Job]
		if s.Serial == "" || !s.Confirmed() || f == nil || seen[s.Job] {
			continue
		}
		seen[s.Job] = true
		queue := tenantKey{s.Tenant, s.Serial}
		previous := lastToFinish[queue]
		runs := x.runs[s.Job]
		if previous != nil && len(runs) > 0 {
			if !previous.State.Finished() || runs[0].Started < previous.Finished {
				v.breach("job %d of serial %q started before job %d had finished", s.Job, s.Serial, previous.Job)
			}
			if f.Created < previous.Finished { // it had to wait
				v.Cases++
			}
		}
		if previous == nil || f.Finished > previous.Finished {
			lastToFinish[queue] = f
		}
	}
}

// checkUnique follows each unique key from job to job. A lease can be granted and never reach a worker, so
// a job's first start is not known exactly: it lies between the time that it was due and its first recorded run.
func (x *index) checkUnique(v *Verdict) {
	latestJob := map[tenantKey]int64{}
	payloadFrom := map[int64]*Submit{} // the submit whose payload each job should hold
	seen := map[Sum]bool{}
	for _, s := range x.Submits {
		f := x.finals[s.Job]
		if s.Unique == "" || !s.Confirmed() || f == nil || seen[s.Sum] {
			continue
		}
		seen[s.Sum] = true
		key := tenantKey{s.Tenant, s.Unique}
		previous, hasPrevious := latestJob[key]
		merged := payloadFrom[s.Job] != nil
		switch {
		case merged:
			v.Cases++
			runs := x.runs[s.Job]
			if len(runs) > 0 && runs[0].Started < x.firstTries[s.Sum].Sent {
				v.breach("a submit with the unique key %q was merged into job %d, which had started", s.Unique, s.Job)
			}
		case hasPrevious:
			previousDue := x.firstTries[payloadFrom[previous].Sum].Due
			if f.Created < previousDue {
				v.breach("job %d was made while job %d, with the same unique key %q, had not started", s.Job, previous, s.Unique)
			}
		}
		if !merged || s.Replace {
			payloadFrom[s.Job] = s
		}
		latestJob[key] = s.Job
	}
	for id, s := range payloadFrom {
		if x.finals[id].Sum != s.Sum {
			v.breach("job %d, with the unique key %q, does not hold the payload that was confirmed at %d", id, s.Unique, s.Answered)
		}
	}
}
