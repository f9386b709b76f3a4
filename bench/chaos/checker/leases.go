package checker

// neverEarly takes a job's time from its producer or its schedule, as well as from the store.
func (x *index) neverEarly(v *Verdict) {
	for _, r := range x.Runs {
		if s := x.intents[r.Sum]; s != nil && s.Due > s.Sent {
			v.Cases++
		}
		if early := x.earliness(r); early > 0 {
			v.breach("job %d started %d ms early, under lease %d", r.Job, early, r.Lease)
		}
	}
}

func (x *index) earliness(r *Run) Millis {
	due := r.RunAt
	if s := x.intents[r.Sum]; s != nil {
		due = max(due, s.Due)
	}
	if f := x.finals[r.Job]; f != nil {
		due = max(due, f.Occasion)
	}
	return due - min(r.Started, r.Began)
}

func (x *index) oneHolder(v *Verdict) {
	holders := make(map[int64]*Run, len(x.Runs))
	for _, r := range x.Runs {
		if other := holders[r.Lease]; other != nil {
			v.breach("lease %d ran job %d on %s and job %d on %s", r.Lease, other.Job, other.Worker, r.Job, r.Worker)
		}
		holders[r.Lease] = r
	}
	for id, runs := range x.runs {
		for i, r := range runs[1:] {
			v.Cases++
			switch before := runs[i]; {
			case r.Lease < before.Lease:
				v.breach("job %d's lease %d came after its lease %d", id, r.Lease, before.Lease)
			case r.Lease > before.Lease && r.Started < x.heldUntil(before):
				v.breach("job %d's lease %d began while its lease %d was valid", id, r.Lease, before.Lease)
			}
		}
	}
}

// fenced checks the answers that HTTP workers got, and for all workers whose report counted in the end.
func (x *index) fenced(v *Verdict) {
	for id, runs := range x.runs {
		if f, last := x.finals[id], runs[len(runs)-1]; f != nil && f.Winner != 0 && f.Winner < last.Lease {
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
		f := x.finals[r.Job]
		counted := f != nil && f.Winner == r.Lease && !r.Renew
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
