package checker

// untouched follows each payload from its producer to the store, and from there to the workers.
func (x *index) untouched(v *Verdict) {
	scheduled := map[string]Sum{}
	for _, s := range x.Schedules {
		scheduled[s.Name] = s.Sum
	}
	for _, f := range x.Finals {
		if x.intents[f.Sum] == nil && scheduled[f.Schedule] != f.Sum {
			v.breach("job %d holds a payload that nobody sent", f.Job)
		}
	}
	for _, s := range x.Submits {
		if f := x.finals[s.Job]; f != nil && s.Confirmed() && s.Unique == "" && f.Sum != s.Sum {
			v.breach("job %d holds another payload than it was submitted with", s.Job)
		}
	}
	for _, r := range x.Runs {
		v.Cases++
		if f := x.finals[r.Job]; f != nil && f.Sum != r.Sum {
			v.breach("job %d reached %s with another payload than it holds", r.Job, r.Worker)
		}
	}
}
