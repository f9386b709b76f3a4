package store

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// This file turns records into ArchivedJobs and back.

// decodeArchived reads a row of lua/exportjobs.lua.
func decodeArchived(id int64, row reply) *ArchivedJob {
	if row.len() == 0 {
		return nil
	}
	j := &ArchivedJob{Job: decodeView(id, row.at(0)), Place: row.at(2).int(), merged: row.at(3).int() > 0}
	j.WaitsFor = 0 // follows from the places
	head, tail, _ := strings.Cut(row.at(0).at(0).text(), "\n")
	f := fields{head}
	f.skip(8)
	if changedAt := f.time(); !j.State.Finished() {
		j.ChangedAt = changedAt
	}
	f.skip(7)
	links := f.text()
	j.HoldsUnique, j.InLine = strings.Contains(links, "u"), strings.Contains(links, "l") && j.Serial == ""
	f = fields{tail}
	j.Lease, j.page = parseNumber(f.text()), f.text()
	if digest, owned := strings.CutPrefix(row.at(1).text(), spell(id)); owned {
		j.Digest, j.Occasion = digest, j.Key == ""
	}
	return j
}

// Check says which field of a job does not go with the others, if one does not. The caller has checked each by itself.
func (j *ArchivedJob) Check() (field, fault string) {
	switch {
	case int(j.ID%slots) != slotOf(j.Tenant):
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
	case j.InLine && (j.Schedule == "" || j.Serial != ""):
		return "in_line", "only a schedule's job that has no serial name can be in its line"
	case len(encodeSteps(j.Steps)) > job.MaxStepsBytes:
		return "steps", fmt.Sprintf("expected at most %d KiB of them", job.MaxStepsBytes>>10)
	}
	return "", ""
}

// encodeArchived returns a job's arguments to lua/importjobs.lua. A running job is as if it had been released.
func encodeArchived(j ArchivedJob) []any {
	if j.State == job.Running {
		j.State, j.Attempts = job.Waiting, max(0, j.Attempts-1)
	}
	s := Submission{
		Kind: j.Kind, Key: j.Key, MaxAttempts: j.MaxAttempts, Backoff: j.Backoff, Labels: j.Labels,
		Traceparent: j.Traceparent, Serial: j.Serial, Schedule: j.Schedule, InLine: j.InLine,
	}
	if j.Occasion || !j.ScheduledFor.Equal(j.RunAt.Time) {
		s.Occasion = j.ScheduledFor.Time
	}
	if j.Unique != nil {
		s.Unique = *j.Unique
	}
	links := linksOf(&s)
	if !j.HoldsUnique {
		links = strings.ReplaceAll(links, "u", "")
	}
	var key, digest, progress string
	switch {
	case j.Occasion:
		key = occasionKey(j.Tenant, j.Schedule, s.Occasion)
	case j.Key != "":
		key, digest = keyName(j.Tenant, j.Key), j.Digest
	}
	if j.Progress != nil {
		progress = strconv.FormatFloat(*j.Progress, 'g', -1, 64) + "\t\t"
	}
	return []any{
		spell(j.ID), laneName(j.Tenant, j.Queue, j.Priority), string(j.State), j.Attempts, j.Worker, spellTime(j.StartedAt.Time),
		cmp.Or(spellTime(j.FinishedAt.Time), spellTime(j.ChangedAt.Time)), spellTime(j.ExpiresAt.Time), j.Cause,
		setting(millis(time.Duration(j.Timeout)), DefaultTimeout.Milliseconds()), links, spellIfSet(j.Lease), spell(j.Place),
		spellTime(j.RunAt.Time), spellTime(j.CreatedAt.Time), encodeSpec(&s), []byte(j.Payload), []byte(j.Result),
		encodeErrors(j.Errors), progress, []byte(j.Checkpoint), encodeSteps(j.Steps), key, digest,
	}
}

func spellIfSet(n int64) string {
	if n == 0 {
		return ""
	}
	return spell(n)
}

func encodeErrors(failures []job.Failure) []byte {
	var b []byte
	for _, f := range failures {
		b = fmt.Appendf(b, "%d\t%s\t%s\n", f.Attempt, spellTime(f.At.Time), quoteError(f.Error))
	}
	return b
}

func encodeSteps(steps []job.Step) []byte {
	var b []byte
	for _, s := range steps {
		b = fmt.Appendf(b, "%s\t%s\t%s\t%s\n", quote(s.Name), spellTime(s.At.Time), spellTime(s.Until.Time), []byte(s.Result))
	}
	return b
}
