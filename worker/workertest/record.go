package workertest

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

const errorsKept = 10

// record stands in for the store. Its clock is the start of the running attempt.
type record struct{ job.Job }

// newJob fills in a node's defaults.
func newJob(spec job.Spec) job.Job {
	now := job.Time{Time: time.Now().UTC().Truncate(time.Millisecond)}
	j := job.Job{
		ID: 1, State: job.Waiting, Kind: spec.Kind, Payload: spec.Payload, Worker: "workertest",
		Tenant: cmp.Or(spec.Tenant, job.Default), Queue: cmp.Or(spec.Queue, job.Default), Priority: cmp.Or(spec.Priority, job.Normal),
		Key: spec.Key, Labels: spec.Labels, Unique: spec.Unique, Serial: spec.Serial,
		MaxAttempts: *cmp.Or(spec.MaxAttempts, new(20)), Timeout: *cmp.Or(spec.Timeout, new(job.Duration(time.Hour))),
		Backoff:   *cmp.Or(spec.Backoff, &job.BackoffPolicy{Base: job.Duration(time.Second), Max: job.Duration(time.Hour)}),
		CreatedAt: now,
	}
	j.RunAt = cmp.Or(when(spec.RunAt, spec.Delay, now), now)
	j.ScheduledFor, j.ExpiresAt = j.RunAt, when(spec.ExpiresAt, spec.ExpiresAfter, j.RunAt)
	return j
}

func when(at *time.Time, after *job.Duration, from job.Time) job.Time {
	switch {
	case at != nil:
		return job.Time{Time: *at}
	case after != nil:
		return job.Time{Time: from.Add(time.Duration(*after))}
	}
	return job.Time{}
}

// Save implements attempt.Keeper.
func (r *record) Save(save job.Save) error {
	if s := save.Step; s != nil {
		steps := append(slices.Clip(r.Steps), job.Step{Name: s.Name, At: r.StartedAt, Until: when(nil, s.Sleep, r.StartedAt), Result: s.Result})
		if size(steps) > job.MaxStepsBytes {
			return job.ErrTooLarge.Problem("", "step %q would take the job's steps past %d KiB in all", s.Name, job.MaxStepsBytes>>10)
		}
		r.Steps = steps
	}
	r.Progress = cmp.Or(save.Progress, r.Progress)
	if save.Checkpoint != nil {
		r.Checkpoint = save.Checkpoint
	}
	return nil
}

// size counts as lua/include/saved.lua does.
func size(steps []job.Step) (bytes int) {
	const instant, separators = 13, 4
	for _, step := range steps {
		bytes += len(strconv.Quote(step.Name)) + instant + len(step.Result) + separators
		if !step.Until.IsZero() {
			bytes += instant
		}
	}
	return bytes
}

// finish applies a report, and returns how long the job then waits.
func (r *record) finish(report job.Report) (wait time.Duration) {
	switch report.Outcome {
	case job.OutcomeSucceeded:
		r.State, r.FinishedAt, r.Result = job.Succeeded, r.StartedAt, report.Result
		return 0
	case job.OutcomeSnoozed:
		r.Attempts, wait = r.Attempts-1, time.Duration(*report.RetryIn)
	default:
		kept := r.Errors[max(0, len(r.Errors)+1-errorsKept):]
		r.Errors = append(slices.Clip(kept), job.Failure{Attempt: r.Attempts, At: r.StartedAt, Error: report.Error})
		if report.Permanent || r.Attempts >= r.MaxAttempts {
			r.State, r.FinishedAt = job.Dead, r.StartedAt
			return 0
		}
		wait = time.Duration(min(float64(r.Backoff.Max), math.Ldexp(float64(r.Backoff.Base), r.Attempts-1)))
	}
	r.State, r.RunAt = job.Waiting, job.Time{Time: r.StartedAt.Add(wait)}
	return wait
}
