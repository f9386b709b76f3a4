package backup

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// This file turns records into Jobs and back.

// decodeJob reads a row of lua/backup/export_jobs.lua.
func decodeJob(id int64, row codec.Reply) *Job {
	if row.Len() == 0 {
		return nil
	}
	j := &Job{Job: codec.DecodeView(id, row.At(0)), Place: row.At(2).Int(), merged: row.At(3).Int() > 0}
	j.WaitsFor = 0 // follows from the places
	header, body, _ := strings.Cut(row.At(0).At(0).Text(), "\n")
	f := codec.Fields{Rest: header}
	f.Skip(8)
	if changedAt := f.Time(); !j.State.Finished() {
		j.ChangedAt = changedAt
	}
	f.Skip(7)
	flags := f.Text()
	j.HoldsUnique, j.AfterSchedule = strings.Contains(flags, "u"), strings.Contains(flags, "l") && j.Serial == ""
	f = codec.Fields{Rest: body}
	j.Lease, j.page = codec.ParseID(f.Text()), f.Text()
	if digest, owned := strings.CutPrefix(row.At(1).Text(), codec.EncodeID(id)); owned {
		j.Digest, j.Occasion = digest, j.Key == ""
	}
	return j
}

// Check says which field of a job does not go with the others, if one does not. The caller has checked each by itself.
func (j *Job) Check() (field, fault string) {
	switch {
	case int(j.ID%codec.Slots) != codec.SlotOf(j.Tenant):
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
	case len(encodeSteps(j.Steps)) > job.MaxStepsBytes:
		return "steps", fmt.Sprintf("expected at most %d KiB of them", job.MaxStepsBytes>>10)
	}
	return "", ""
}

// encodeJob returns a job's arguments to lua/backup/import_jobs.lua. A running job is as if it had been released.
func encodeJob(j Job) []any {
	if j.State == job.Running {
		j.State, j.Attempts = job.Waiting, max(0, j.Attempts-1)
	}
	body := codec.Body{
		Kind: j.Kind, Key: j.Key, MaxAttempts: j.MaxAttempts, Backoff: j.Backoff, Labels: j.Labels,
		Traceparent: j.Traceparent, Serial: j.Serial, Schedule: j.Schedule, AfterSchedule: j.AfterSchedule,
	}
	if j.Occasion || !j.ScheduledFor.Equal(j.RunAt.Time) {
		body.Occasion = j.ScheduledFor.Time
	}
	if j.Unique != nil {
		body.UniqueKey = j.Unique.Key
	}
	flags := body.Flags()
	if !j.HoldsUnique {
		flags = strings.ReplaceAll(flags, "u", "")
	}
	var key, digest, progress string
	switch {
	case j.Occasion:
		key = codec.OccasionKey(j.Tenant, j.Schedule, body.Occasion)
	case j.Key != "":
		key, digest = codec.KeyName(j.Tenant, j.Key), j.Digest
	}
	if j.Progress != nil {
		progress = strconv.FormatFloat(*j.Progress, 'g', -1, 64) + "\t\t"
	}
	return []any{
		codec.EncodeID(j.ID), codec.LaneName(j.Tenant, j.Queue, j.Priority), string(j.State), j.Attempts, j.Worker, codec.EncodeTime(j.StartedAt.Time),
		cmp.Or(codec.EncodeTime(j.FinishedAt.Time), codec.EncodeTime(j.ChangedAt.Time)), codec.EncodeTime(j.ExpiresAt.Time), j.Cause,
		codec.UnlessDefault(codec.Millis(time.Duration(j.Timeout)), codec.DefaultTimeout.Milliseconds()), flags, codec.EncodeIDIfSet(j.Lease), codec.EncodeID(j.Place),
		codec.EncodeTime(j.RunAt.Time), codec.EncodeTime(j.CreatedAt.Time), body.Encode(), []byte(j.Payload), []byte(j.Result),
		encodeErrors(j.Errors), progress, []byte(j.Checkpoint), encodeSteps(j.Steps), key, digest,
	}
}

func encodeErrors(failures []job.Failure) []byte {
	var b []byte
	for _, f := range failures {
		b = fmt.Appendf(b, "%d\t%s\t%s\n", f.Attempt, codec.EncodeTime(f.At.Time), codec.QuoteError(f.Error))
	}
	return b
}

func encodeSteps(steps []job.Step) []byte {
	var b []byte
	for _, s := range steps {
		b = fmt.Appendf(b, "%s\t%s\t%s\t%s\n", codec.Quote(s.Name), codec.EncodeTime(s.At.Time), codec.EncodeTime(s.Until.Time), []byte(s.Result))
	}
	return b
}
