package backup

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// This file turns records into Jobs and back.

// exported is a job as lua/backup/export_jobs.lua returns it.
type exported struct {
	Job                        *codec.View
	Digest                     *string
	Place                      int64
	HoldsUnique, HasMergedKeys bool
}

// decode returns nil for a job that is gone.
func (e *exported) decode() (*Job, error) {
	if e.Job == nil {
		return nil, nil
	}
	stored, err := e.Job.Decode()
	j := &Job{
		Job: stored.Job, Lease: codec.ParseID(e.Job.Lease), Place: e.Place, HoldsUnique: e.HoldsUnique,
		AfterSchedule: stored.Options.Serial == layout.ScheduleSerial, page: stored.Page, merged: e.HasMergedKeys,
	}
	j.WaitsFor = 0 // follows from the places
	if !j.State.Finished() {
		j.ChangedAt.Time = codec.TimeOf(stored.Status.ChangedAt)
	}
	if e.Digest != nil {
		j.Digest, j.Occasion = *e.Digest, j.Key == ""
	}
	return j, err
}

// Check says which field of a job does not go with the others, if one does not. The caller has checked each by itself.
func (j *Job) Check() (field, fault string) {
	switch {
	case int(j.ID%layout.Slots) != codec.SlotOf(j.Tenant):
		return "id", fmt.Sprintf("%d is not an id of the tenant %q: a job cannot change its tenant", j.ID, j.Tenant)
	case j.State.Finished() == j.FinishedAt.IsZero():
		return "finished_at", "expected it of a finished job, and of no other"
	case (j.State == job.Dead) != (len(j.Cause) == 12) || strings.Trim(j.Cause, "0123456789abcdef") != "" || j.State != job.Dead && j.Cause != "":
		return "cause", "expected 12 hexadecimal digits of a dead job, and nothing of any other"
	case j.Result != nil && j.State != job.Succeeded:
		return "result", "only a job that succeeded has one"
	case j.HoldsUnique && (j.Unique == nil || j.State != job.Waiting):
		return "holds_unique", "only a waiting job with a unique key can hold it"
	case j.Occasion && (j.Schedule == "" || j.Key != ""):
		return "occasion", "only a schedule's job that has no key can be an occasion's"
	case (j.Key == "") != (j.Digest == ""):
		return "digest", "expected it of a job with a key, and of no other"
	case j.AfterSchedule && (j.Schedule == "" || j.Serial != ""):
		return "in_line", "only a schedule's job that has no serial name can be in its line"
	case stepsBytes(j.Steps) > job.MaxStepsBytes:
		return "steps", fmt.Sprintf("expected at most %d KiB of them", job.MaxStepsBytes>>10)
	}
	return "", ""
}

// encodeJob returns a job's arguments to lua/backup/import_jobs.lua.
func encodeJob(j *Job) []any {
	spec := j.spec()
	var encoder codec.Encoder
	record := encoder.Encode(&spec)
	status := j.status()
	if spec.When != "@"+codec.EncodeTime(j.RunAt.Time) {
		status.RunAt = codec.EncodeTime(j.RunAt.Time)
	}
	extras := j.extras()
	for field, value := range extras {
		status.ExtraBytes += len(field) + len(value)
	}
	if record.PayloadApart {
		extras[layout.ExtraPayload] = j.Payload
	}
	var key string
	if j.Occasion {
		key = codec.OccasionKey(j.Tenant, j.Schedule, spec.Occasion)
	} else if j.Key != "" {
		key = codec.KeyName(j.Tenant, j.Key)
	}
	args := []any{
		codec.EncodeID(j.ID), codec.EncodeID(j.Lease), record.Class, codec.EncodeTime(j.CreatedAt.Time), record.Rest,
		layout.Encode(&status), codec.EncodeID(j.Place), key, shortDigest(j.Digest), j.HoldsUnique, len(extras),
	}
	for field, value := range extras {
		args = append(args, field, value)
	}
	return args
}

// shortDigest cuts the longer digests of format 1, which start with the same characters.
func shortDigest(digest string) string { return digest[:min(len(digest), layout.DigestWidth)] }

func (j *Job) spec() codec.Spec {
	spec := codec.Spec{
		Tenant: j.Tenant, Queue: j.Queue, Kind: j.Kind, Priority: j.Priority, Payload: j.Payload,
		When: "@" + codec.EncodeTime(j.ScheduledFor.Time), MaxAttempts: j.MaxAttempts, Backoff: j.Backoff, Timeout: time.Duration(j.Timeout),
		Key: j.Key, Schedule: j.Schedule, Serial: j.Serial, AfterSchedule: j.AfterSchedule, Traceparent: j.Traceparent, Labels: j.Labels,
	}
	if j.Occasion {
		spec.Occasion = j.ScheduledFor.Time
	}
	if !j.ExpiresAt.IsZero() {
		spec.Expiry = "@" + codec.EncodeTime(j.ExpiresAt.Time)
	}
	if j.Unique != nil {
		spec.UniqueKey = j.Unique.Key
	}
	return spec
}

// status returns all of a job's status but its run time and the size of its extras.
// A running job whose lease is not given is as if it had been released.
func (j *Job) status() layout.Status {
	var status layout.Status
	if j.Held != nil {
		status = *j.Held
	}
	status.State, status.Attempts = string(j.State), j.Attempts
	if j.State == job.Running && j.Held == nil {
		status.State, status.Attempts = string(job.Waiting), max(0, j.Attempts-1)
	}
	status.Worker, status.Cause = j.Worker, j.Cause
	status.StartedAt = codec.UnixMilli(j.StartedAt.Time)
	status.ChangedAt = cmp.Or(codec.UnixMilli(j.FinishedAt.Time), codec.UnixMilli(j.ChangedAt.Time))
	if len(j.Result) <= layout.InlineResultBytes {
		status.Result = string(j.Result)
	}
	return status
}

// extras returns all of a job's extras but its payload.
func (j *Job) extras() map[string][]byte {
	extras := map[string][]byte{}
	if len(j.Result) > layout.InlineResultBytes {
		extras[layout.ExtraResult] = j.Result
	}
	if len(j.Checkpoint) > 0 {
		extras[layout.ExtraCheckpoint] = j.Checkpoint
	}
	if j.Progress != nil {
		extras[layout.ExtraProgress] = layout.Append(nil, &layout.Progress{Fraction: strconv.FormatFloat(*j.Progress, 'g', -1, 64)})
	}
	for _, f := range j.Errors {
		failure := layout.Failure{Attempt: f.Attempt, At: f.At.UnixMilli(), Error: codec.QuoteError(f.Error)}
		extras[layout.ExtraErrors] = append(layout.Append(extras[layout.ExtraErrors], &failure), '\n')
	}
	for i, s := range j.Steps {
		step := layout.Step{Order: i, At: s.At.UnixMilli(), Until: codec.UnixMilli(s.Until.Time), Result: string(s.Result)}
		extras[layout.ExtraStep+codec.Quote(s.Name)] = layout.Append(nil, &step)
	}
	if len(j.Steps) > 0 {
		extras[layout.ExtraStepsBytes] = strconv.AppendInt(nil, int64(stepsBytes(j.Steps)), 10)
	}
	return extras
}

// stepsBytes returns what steps count for against their limit.
func stepsBytes(steps []job.Step) int {
	bytes := 0
	for _, s := range steps {
		bytes += len(codec.Quote(s.Name)) + len(s.Result) + len(codec.EncodeTime(s.Until.Time)) + layout.StepOverhead
	}
	return bytes
}
