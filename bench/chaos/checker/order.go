package checker

// serial checks that each job started only after all those before it had finished.
func (x *index) serial(v *Verdict) {
	last := map[tenantKey]*Final{} // to finish, of those so far
	seen := map[int64]bool{}
	for _, s := range x.Submits {
		f := x.finals[s.Job]
		if s.Serial == "" || !s.Confirmed() || f == nil || seen[s.Job] {
			continue
		}
		seen[s.Job] = true
		line := tenantKey{s.Tenant, s.Serial}
		before := last[line]
		if runs := x.runs[s.Job]; before != nil && len(runs) > 0 {
			if !before.State.Finished() || runs[0].Started < before.Finished {
				v.breach("job %d of serial %q started before job %d had finished", s.Job, s.Serial, before.Job)
			}
			if f.Created < before.Finished {
				v.Cases++
			}
		}
		if before == nil || f.Finished > before.Finished {
			last[line] = f
		}
	}
}

// unique follows each key from job to job. A lease can be granted and never reach a worker, so all
// that is sure about a job's first start is that it lies between its being due and its first run.
func (x *index) unique(v *Verdict) {
	current := map[tenantKey]*Final{}
	winner := map[int64]*Submit{} // whose payload each job should hold
	seen := map[Sum]bool{}
	for _, s := range x.Submits {
		f := x.finals[s.Job]
		if s.Unique == "" || !s.Confirmed() || f == nil || seen[s.Sum] {
			continue
		}
		seen[s.Sum] = true
		key := tenantKey{s.Tenant, s.Unique}
		if winner[s.Job] != nil {
			v.Cases++
			if runs := x.runs[s.Job]; len(runs) > 0 && runs[0].Started < x.intents[s.Sum].Sent {
				v.breach("a submit with the unique key %q was merged into job %d, which had started", s.Unique, s.Job)
			}
		} else if before := current[key]; before != nil && f.Created < x.intents[winner[before.Job].Sum].Due {
			v.breach("job %d was made while job %d, with the same unique key %q, had not started", s.Job, before.Job, s.Unique)
		}
		if winner[s.Job] == nil || s.Replace {
			winner[s.Job] = s
		}
		current[key] = f
	}
	for id, s := range winner {
		if x.finals[id].Sum != s.Sum {
			v.breach("job %d, with the unique key %q, does not hold the payload that was confirmed at %d", id, s.Unique, s.Answered)
		}
	}
}
