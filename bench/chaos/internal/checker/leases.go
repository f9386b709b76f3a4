package checker

// checkNeverEarly checks that no run began before its job was due. Its cases are the runs of delayed jobs.
func (x *index) checkNeverEarly(v *Verdict) {
	for _, r := range x.Runs {
		if s := x.firstTries[r.Sum]; s != nil && s.Due > s.Sent {
			v.Cases++
		}
		if early := x.earliness(r); early > 0 {
			v.breach("job %d started %d ms early, under lease %d", r.Job, early, r.Lease)
		}
	}
}

// earliness is positive for a run that began early. It takes the job's time from its producer or its schedule as well as from the store.
func (x *index) earliness(r *Run) Millis {
	due := r.RunAt
	if s := x.firstTries[r.Sum]; s != nil {
		due = max(due, s.Due)
	}
	if f := x.finals[r.Job]; f != nil {
		due = max(due, f.Occasion)
	}
	return due - min(r.Started, r.Began)
}

// checkOneHolder checks that no lease was given out twice, and that a job's leases follow one another without overlap.
func (x *index) checkOneHolder(v *Verdict) {
	holders := make(map[int64]*Run, len(x.Runs))
	for _, r := range x.Runs {
		if other := holders[r.Lease]; other != nil {
			v.breach("lease %d ran job %d on %s and job %d on %s", r.Lease, other.Job, other.Worker, r.Job, r.Worker)
		}
		holders[r.Lease] = r
	}
	for id, runs := range x.runs {
		for i := 1; i < len(runs); i++ {
			v.Cases++
			previous, r := runs[i-1], runs[i]
			switch {
			case r.Lease < previous.Lease:
				v.breach("job %d's lease %d came after its lease %d", id, r.Lease, previous.Lease)
			case r.Lease > previous.Lease && r.Started < x.heldUntil(previous):
				v.breach("job %d's lease %d began while its lease %d was valid", id, r.Lease, previous.Lease)
			}
		}
	}
}

// checkFenced checks that nothing counted under a lease that had ended. For every worker it
// checks whose result the job has. For workers on HTTP it also checks the answers that they got.
func (x *index) checkFenced(v *Verdict) {
	for id, runs := range x.runs {
		f := x.finals[id]
		last := runs[len(runs)-1]
		if f != nil && f.Winner != 0 && f.Winner < last.Lease {
			v.breach("job %d has the result of lease %d, which lease %d replaced", id, f.Winner, last.Lease)
		}
	}
	// A try that was sent in time may have renewed or ended the lease, and then a later one may be accepted.
	timely := map[int64]bool{}
	for _, r := range x.Reports {
		if run := x.run(r.Job, r.Lease); run == nil || r.Sent <= run.Expires {
			timely[r.Lease] = true
		}
	}
	for _, r := range x.Reports {
		counted := !r.Renew && x.won(r.Job, r.Lease)
		late := !timely[r.Lease]
		switch {
		case late && (r.Confirmed() || counted):
			v.breach("job %d's lease %d had expired, and a report or renewal under it was accepted", r.Job, r.Lease)
		case counted && r.Answer == Refused:
			v.breach("job %d has the result of lease %d, whose report was refused", r.Job, r.Lease)
		}
		if late && r.Answer != Unknown {
			v.Cases++
		}
	}
}
