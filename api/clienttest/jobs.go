package clienttest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// stored is a job, and the spec that describes it now.
type stored struct {
	job.Job
	spec job.Spec
	keys map[string]job.Spec // the first request under each key that led here
}

func payload(spec job.Spec) json.RawMessage {
	if len(spec.Payload) == 0 {
		return json.RawMessage("null")
	}
	return spec.Payload
}

// check refuses what a caller's data, rather than its code, is likely to get wrong.
func check(spec job.Spec, prefix string) *job.Problem {
	for _, f := range []struct {
		field string
		err   error
	}{
		{"kind", job.CheckName(spec.Kind)},
		{"tenant", job.CheckName(cmp.Or(spec.Tenant, job.Default))},
		{"queue", job.CheckQueue(cmp.Or(spec.Queue, job.Default))},
		{"key", job.CheckKey(cmp.Or(spec.Key, "none"))},
		{"serial", job.CheckKey(cmp.Or(spec.Serial, "none"))},
		{"unique.key", job.CheckKey(cmp.Or(spec.Unique, &job.Uniqueness{Key: "none"}).Key)},
	} {
		if f.err != nil {
			return job.ErrInvalid.Problem(prefix+f.field, "%v", f.err)
		}
	}
	if len(spec.Payload) > job.MaxPayloadBytes {
		return job.ErrTooLarge.Problem(prefix+"payload", "expected at most %d bytes of JSON, got %d", job.MaxPayloadBytes, len(spec.Payload))
	}
	return nil
}

func (r *Record) find(match func(stored) bool) *stored {
	if i := slices.IndexFunc(r.jobs, match); i >= 0 {
		return &r.jobs[i]
	}
	return nil
}

func (r *Record) byKey(tenant, key string) *stored {
	return r.find(func(s stored) bool { _, ok := s.keys[key]; return ok && s.Tenant == tenant })
}

// add returns the job that a spec makes, or that its key or its unique key leads to.
func (r *Record) add(spec job.Spec) (job.Job, *job.Problem) {
	tenant := cmp.Or(spec.Tenant, job.Default)
	s := r.byKey(tenant, spec.Key)
	if s != nil {
		if first := s.keys[spec.Key]; first.Kind != spec.Kind || !bytes.Equal(payload(first), payload(spec)) {
			return job.Job{}, job.ErrKeyConflict.Problem("key", "it made job %d, which has another kind or payload", s.ID)
		}
	} else if s = r.holder(tenant, spec); s != nil && spec.Unique.OnConflict == job.Replace {
		s.spec.Payload, s.spec.RunAt, s.spec.Delay = spec.Payload, spec.RunAt, spec.Delay
		s.Payload, s.RunAt = payload(spec), runAt(spec)
	}
	duplicate := s != nil
	if !duplicate {
		r.jobs = append(r.jobs, stored{spec: spec, keys: map[string]job.Spec{}, Job: job.Job{
			ID: int64(len(r.jobs) + 1), State: job.Waiting, Kind: spec.Kind, Payload: payload(spec), RunAt: runAt(spec),
			Tenant: tenant, Queue: cmp.Or(spec.Queue, job.Default), Priority: cmp.Or(spec.Priority, job.Normal),
			Key: spec.Key, Labels: spec.Labels, Unique: spec.Unique, Serial: spec.Serial,
		}})
		s = &r.jobs[len(r.jobs)-1]
	}
	if spec.Key != "" {
		s.keys[spec.Key] = spec
	}
	r.submitted = append(r.submitted, spec)
	j := s.Job
	j.Duplicate = duplicate
	return j, nil
}

// holder returns the job that holds a spec's unique key, if any does.
func (r *Record) holder(tenant string, spec job.Spec) *stored {
	if spec.Unique == nil {
		return nil
	}
	return r.find(func(s stored) bool {
		return s.State == job.Waiting && s.Tenant == tenant && s.Kind == spec.Kind && s.Unique != nil && s.Unique.Key == spec.Unique.Key
	})
}

func runAt(spec job.Spec) job.Time {
	if spec.RunAt != nil {
		return job.Time{Time: *spec.RunAt}
	}
	return job.Time{Time: time.Now().Add(time.Duration(*cmp.Or(spec.Delay, new(job.Duration))))}
}
