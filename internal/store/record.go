package store

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// This file is the Go twin of lua/include/record.lua.

// millis rounds up, so that nothing comes early.
func millis(d time.Duration) int64 {
	ms := d.Milliseconds()
	if d%time.Millisecond > 0 {
		ms++
	}
	return ms
}

// setting spells a number, or nothing if it is at its default.
func setting(value, blank int64) string {
	if value == blank {
		return ""
	}
	return strconv.FormatInt(value, 10)
}

// spellTime spells an instant that is in whole milliseconds, or nothing if it is not set.
func spellTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return strconv.FormatInt(t.UnixMilli(), 10)
}

// linksOf returns the links of a new job's head.
func linksOf(s *Submission) (links string) {
	if s.Schedule != "" {
		links += "s"
	}
	if s.Unique.Key != "" {
		links += "u"
	}
	if s.Serial != "" || s.InLine {
		links += "l"
	}
	return links
}

// encodeTerms returns what lua/include/intake.lua makes the head of a new job from.
func encodeTerms(s *Submission, bytes int) string {
	links, replaces := linksOf(s), ""
	if s.Unique.OnConflict == job.Replace {
		replaces = "r"
	}
	return laneName(s.Tenant, s.Queue, s.Priority) + "\t" + strconv.Itoa(slotOf(s.Tenant)) + "\t" + s.Expiry.spell() + "\t" +
		setting(millis(s.Timeout), DefaultTimeout.Milliseconds()) + "\t" + setting(int64(bytes>>10), 0) + "\t" + links + "\t" + replaces
}

// encodeSpec returns a record's tail, from its first run time on.
func encodeSpec(s *Submission) string {
	serial, labels := quoteIfSet(s.Serial), []byte(nil)
	if s.InLine {
		serial = scheduleLine
	}
	if len(s.Labels) > 0 {
		labels, _ = json.Marshal(s.Labels) // text always marshals
	}
	return spellTime(s.Occasion) + "\t" + setting(int64(s.MaxAttempts), DefaultMaxAttempts) + "\t" +
		setting(millis(time.Duration(s.Backoff.Base)), DefaultBackoffBase.Milliseconds()) + "\t" +
		setting(millis(time.Duration(s.Backoff.Max)), DefaultBackoffMax.Milliseconds()) + "\t" +
		quoteIfSet(s.Key) + "\t" + s.Schedule + "\t" + s.Kind + "\t" + quoteIfSet(s.Unique.Key) + "\t" + serial + "\t" +
		strings.ReplaceAll(s.Traceparent, "\t", " ") + "\t" + string(labels)
}

// scheduleLine stands in a record for the serial name of a job that waits for its schedule's others.
const scheduleLine = "@"

func quoteIfSet(text string) string {
	if text == "" {
		return ""
	}
	return quote(text)
}

// fields reads tab-separated text from left to right.
type fields struct{ rest string }

func (f *fields) text() string {
	field, rest, _ := strings.Cut(f.rest, "\t")
	f.rest = rest
	return field
}

func (f *fields) skip(n int) {
	for range n {
		f.text()
	}
}

func (f *fields) int(blank int64) int64 { return parseInt(f.text(), blank) }

func (f *fields) duration(blank time.Duration) job.Duration {
	return job.Duration(time.Duration(f.int(blank.Milliseconds())) * time.Millisecond)
}

func (f *fields) time() job.Time {
	if text := f.text(); text != "" {
		return job.Time{Time: time.UnixMilli(parseInt(text, 0)).UTC()}
	}
	return job.Time{}
}

func decodeState(letter string) job.State {
	switch letter {
	case "r":
		return job.Running
	case "s":
		return job.Succeeded
	case "d":
		return job.Dead
	case "c":
		return job.Cancelled
	case "x":
		return job.Expired
	}
	return job.Waiting
}

// decodeHead fills in what a job shares with others of its run, and returns its lease's deadline.
func decodeHead(j *job.Job, head string) (deadline time.Time) {
	f := fields{head}
	j.State = decodeState(f.text())
	j.Attempts = int(f.int(0))
	f.skip(1) // grant
	deadline = f.time().Time
	f.skip(2) // length, holder
	j.Worker = f.text()
	j.StartedAt = f.time()
	if changedAt := f.time(); j.State.Finished() {
		j.FinishedAt = changedAt
	}
	f.skip(1) // void
	j.ExpiresAt = f.time()
	f.skip(3) // kilobytes, errorBytes, savedBytes
	j.Cause = f.text()
	j.Timeout = f.duration(DefaultTimeout)
	f.skip(1) // links
	j.Tenant, j.Queue, j.Priority = parseLane(f.text())
	return deadline
}

// decodeTail fills in the rest. The tail may still have its lease in front.
func decodeTail(j *job.Job, tail string) {
	f := fields{tail}
	f.skip(2) // lease, page
	j.RunAt = f.time()
	j.CreatedAt = f.time()
	if j.ScheduledFor = f.time(); j.ScheduledFor.IsZero() {
		j.ScheduledFor = j.RunAt
	}
	j.MaxAttempts = int(f.int(DefaultMaxAttempts))
	j.Backoff.Base = f.duration(DefaultBackoffBase)
	j.Backoff.Max = f.duration(DefaultBackoffMax)
	j.Key = unquote(f.text())
	j.Schedule = f.text()
	j.Kind = f.text()
	if unique := f.text(); unique != "" {
		j.Unique = &job.Uniqueness{Key: unquote(unique)}
	}
	j.Serial = unquote(f.text())
	j.Traceparent = f.text()
	if labels := f.text(); labels != "" {
		_ = json.Unmarshal([]byte(labels), &j.Labels) // encodeSpec wrote it
	}
}

func decodeRecord(j *job.Job, record string) {
	head, tail, _ := strings.Cut(record, "\n")
	decodeHead(j, head)
	decodeTail(j, tail)
}

// changedAt returns when a job, decoded from record, last changed its state.
func changedAt(j *job.Job, record string) time.Time {
	f := fields{record}
	f.skip(8)
	if at := f.time(); !at.IsZero() {
		return at.Time
	}
	return j.CreatedAt.Time
}

func decodeErrors(lines string) []job.Failure {
	failures := []job.Failure{}
	for line := range strings.Lines(lines) {
		f := fields{strings.TrimSuffix(line, "\n")}
		failures = append(failures, job.Failure{Attempt: int(f.int(0)), At: f.time(), Error: unquote(f.text())})
	}
	return failures
}

// decodeView reads the reply of lua/include/view.lua.
func decodeView(id int64, view reply) job.Job {
	j := job.Job{ID: id, Payload: []byte(view.at(1).text()), Errors: decodeErrors(view.at(2).text())}
	decodeRecord(&j, view.at(0).text())
	j.Result = optionalJSON(view.at(3).text())
	decodeSaved(&j, view.at(4))
	j.WaitsFor = parseNumber(view.at(5).text())
	return j
}

// Grant is a lease as it is given out.
type Grant struct {
	job.Lease
	// StartIn is how long the job must still wait, for the sake of a rate.
	StartIn time.Duration
}

// decodeGrants reads the reply of Leases.describe in lua/include/leases.lua.
func decodeGrants(now int64, runs reply) []Grant {
	count := 0
	for i := range runs.len() {
		count += runs.at(i).at(4).len()
	}
	grants := make([]Grant, 0, count)
	for i := range runs.len() {
		run := runs.at(i)
		shared := Grant{StartIn: run.at(1).wait()}
		shared.ExpiresIn = float64(decodeHead(&shared.Job, strings.TrimSuffix(run.at(0).text(), "\n")).UnixMilli()-now) / 1000
		ids, leases, tails, payloads, errors, saved := run.at(2).text(), run.at(3).text(), run.at(4), run.at(5), run.at(6), run.at(7)
		for k := range tails.len() {
			grants = append(grants, shared)
			g := &grants[len(grants)-1]
			g.Job.ID, g.Number = numberAt(ids, k), numberAt(leases, k)
			decodeTail(&g.Job, tails.at(k).text())
			g.Job.Payload, g.Job.Errors = []byte(payloads.at(k).text()), decodeErrors(errors.at(k).text())
			if saved.len() > 0 {
				decodeSaved(&g.Job, saved.at(k))
			}
		}
	}
	return grants
}
