package checker

// tenantKey is an idempotency, unique or serial key, with the tenant that it belongs to.
type tenantKey struct{ tenant, key string }

type occasion struct {
	schedule string
	at       Millis
}

// occasions returns the jobs that each occasion made.
func (x *index) occasions() map[occasion][]int64 {
	made := map[occasion][]int64{}
	for _, f := range x.Finals {
		if f.Schedule != "" {
			o := occasion{f.Schedule, f.Occasion}
			made[o] = append(made[o], f.Job)
		}
	}
	return made
}

// checkOncePerKey checks that each idempotency key and each occasion made one job.
// It ignores a try that got no answer, since a failover may rightly have dropped its job.
func (x *index) checkOncePerKey(v *Verdict) {
	confirmed := make(map[tenantKey]*Submit, len(x.Submits))
	for _, s := range x.Submits {
		if s.Key == "" || !s.Confirmed() {
			continue
		}
		key := tenantKey{s.Tenant, s.Key}
		first := confirmed[key]
		if first == nil {
			confirmed[key] = s
			continue
		}
		v.Cases++
		switch {
		case s.Job != first.Job:
			v.breach("key %q was answered with job %d and with job %d", s.Key, first.Job, s.Job)
		case s.Sum != first.Sum:
			v.breach("key %q of job %d was accepted with another payload", s.Key, s.Job)
		}
	}
	for _, s := range x.Submits {
		if s.Answer != Refused {
			continue
		}
		if first := confirmed[tenantKey{s.Tenant, s.Key}]; first == nil || first.Sum == s.Sum {
			v.breach("key %q was refused, though no other payload had it", s.Key)
		}
	}
	x.checkOneJobPerPayload(v)
	for o, jobs := range x.occasions() {
		if len(jobs) > 1 {
			v.breach("schedule %s made jobs %v for its occasion at %d", o.schedule, jobs, o.at)
		}
	}
}

// checkOneJobPerPayload finds a second job even if its id never reached a producer.
func (x *index) checkOneJobPerPayload(v *Verdict) {
	made := make(map[Sum]int64, len(x.Finals))
	for _, f := range x.Finals {
		if other, twice := made[f.Sum]; twice && f.Schedule == "" {
			v.breach("one submit and its repeats made job %d and job %d", other, f.Job)
		}
		made[f.Sum] = f.Job
	}
}
