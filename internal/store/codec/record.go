package codec

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
)

// This file is the Go twin of lua/lib/record.lua.

// Millis rounds up, so that nothing comes early.
func Millis(d time.Duration) int64 {
	ms := d.Milliseconds()
	if d%time.Millisecond > 0 {
		ms++
	}
	return ms
}

// UnlessDefault encodes a number, or nothing if it is at its default.
func UnlessDefault(value, fallback int64) string {
	if value == fallback {
		return ""
	}
	return strconv.FormatInt(value, 10)
}

// EncodeTime encodes an instant that is in whole milliseconds, or nothing if it is not set.
func EncodeTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return strconv.FormatInt(t.UnixMilli(), 10)
}

// Body is the part of a new job's record that its submit decides.
type Body struct {
	Occasion                               time.Time
	MaxAttempts                            int
	Backoff                                job.BackoffPolicy
	Key, Schedule, Kind, UniqueKey, Serial string
	// AfterSchedule puts the job in its schedule's serial queue.
	AfterSchedule bool
	Traceparent   string
	Labels        map[string]string
}

// Flags returns those of a new job's header.
func (b *Body) Flags() (flags string) {
	if b.Schedule != "" {
		flags += "s"
	}
	if b.UniqueKey != "" {
		flags += "u"
	}
	if b.Serial != "" || b.AfterSchedule {
		flags += "l"
	}
	return flags
}

// Encode returns the body, from its first run time on.
func (b *Body) Encode() string {
	serial, labels := QuoteIfSet(b.Serial), []byte(nil)
	if b.AfterSchedule {
		serial = scheduleSerial
	}
	if len(b.Labels) > 0 {
		labels, _ = json.Marshal(b.Labels) // text always marshals
	}
	return EncodeTime(b.Occasion) + "\t" + UnlessDefault(int64(b.MaxAttempts), DefaultMaxAttempts) + "\t" +
		UnlessDefault(Millis(time.Duration(b.Backoff.Base)), DefaultBackoffBase.Milliseconds()) + "\t" +
		UnlessDefault(Millis(time.Duration(b.Backoff.Max)), DefaultBackoffMax.Milliseconds()) + "\t" +
		QuoteIfSet(b.Key) + "\t" + b.Schedule + "\t" + b.Kind + "\t" + QuoteIfSet(b.UniqueKey) + "\t" + serial + "\t" +
		strings.ReplaceAll(b.Traceparent, "\t", " ") + "\t" + string(labels)
}

// scheduleSerial stands in a record for the serial name of a job that waits for its schedule's others.
const scheduleSerial = "@"

// QuoteIfSet is Quote, but returns nothing for empty text.
func QuoteIfSet(text string) string {
	if text == "" {
		return ""
	}
	return Quote(text)
}

// Fields reads tab-separated text from left to right.
type Fields struct{ Rest string }

// Text returns the next field.
func (f *Fields) Text() string {
	field, rest, _ := strings.Cut(f.Rest, "\t")
	f.Rest = rest
	return field
}

// Skip passes over n fields.
func (f *Fields) Skip(n int) {
	for range n {
		f.Text()
	}
}

// Int returns the next field as a number, or fallback if it is empty.
func (f *Fields) Int(fallback int64) int64 { return ParseInt(f.Text(), fallback) }

func (f *Fields) duration(fallback time.Duration) job.Duration {
	return job.Duration(time.Duration(f.Int(fallback.Milliseconds())) * time.Millisecond)
}

// Time returns the next field as an instant, which is zero if it is empty.
func (f *Fields) Time() job.Time {
	if text := f.Text(); text != "" {
		return job.Time{Time: time.UnixMilli(ParseInt(text, 0)).UTC()}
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

// DecodeHeader fills in what a job shares with others of its batch, and returns its lease's deadline.
func DecodeHeader(j *job.Job, header string) (deadline time.Time) {
	f := Fields{header}
	j.State = decodeState(f.Text())
	j.Attempts = int(f.Int(0))
	f.Skip(1) // leaseBatch
	deadline = f.Time().Time
	f.Skip(2) // length, holder
	j.Worker = f.Text()
	j.StartedAt = f.Time()
	if changedAt := f.Time(); j.State.Finished() {
		j.FinishedAt = changedAt
	}
	f.Skip(1) // minDispatchId
	j.ExpiresAt = f.Time()
	f.Skip(3) // kilobytes, errorBytes, savedBytes
	j.Cause = f.Text()
	j.Timeout = f.duration(DefaultTimeout)
	f.Skip(1) // flags
	j.Tenant, j.Queue, j.Priority = ParseLane(f.Text())
	return deadline
}

// DecodeBody fills in the rest. The body may still have its lease in front.
func DecodeBody(j *job.Job, body string) {
	f := Fields{body}
	f.Skip(2) // lease, page
	j.RunAt = f.Time()
	j.CreatedAt = f.Time()
	if j.ScheduledFor = f.Time(); j.ScheduledFor.IsZero() {
		j.ScheduledFor = j.RunAt
	}
	j.MaxAttempts = int(f.Int(DefaultMaxAttempts))
	j.Backoff.Base = f.duration(DefaultBackoffBase)
	j.Backoff.Max = f.duration(DefaultBackoffMax)
	j.Key = Unquote(f.Text())
	j.Schedule = f.Text()
	j.Kind = f.Text()
	if unique := f.Text(); unique != "" {
		j.Unique = &job.Uniqueness{Key: Unquote(unique)}
	}
	j.Serial = Unquote(f.Text())
	j.Traceparent = f.Text()
	if labels := f.Text(); labels != "" {
		_ = json.Unmarshal([]byte(labels), &j.Labels) // Encode wrote it
	}
}

// DecodeRecord fills in a job from its header and its body.
func DecodeRecord(j *job.Job, record string) {
	header, body, _ := strings.Cut(record, "\n")
	DecodeHeader(j, header)
	DecodeBody(j, body)
}

// ChangedAt returns when a job, decoded from record, last changed its state.
func ChangedAt(j *job.Job, record string) time.Time {
	f := Fields{record}
	f.Skip(8)
	if at := f.Time(); !at.IsZero() {
		return at.Time
	}
	return j.CreatedAt.Time
}

// DecodeErrors reads a job's errors, as lua/lib/attempts.lua records them.
func DecodeErrors(lines string) []job.Failure {
	failures := []job.Failure{}
	for line := range strings.Lines(lines) {
		f := Fields{strings.TrimSuffix(line, "\n")}
		failures = append(failures, job.Failure{Attempt: int(f.Int(0)), At: f.Time(), Error: Unquote(f.Text())})
	}
	return failures
}

// DecodeView reads the reply of lua/lib/view.lua.
func DecodeView(id int64, view Reply) job.Job {
	j := job.Job{ID: id, Payload: []byte(view.At(1).Text()), Errors: DecodeErrors(view.At(2).Text())}
	DecodeRecord(&j, view.At(0).Text())
	j.Result = optionalJSON(view.At(3).Text())
	decodeSaved(&j, view.At(4))
	j.WaitsFor = ParseID(view.At(5).Text())
	return j
}

// DecodeLeases reads the reply of Leases.describe in lua/lib/leases.lua.
func DecodeLeases(now int64, batches Reply) []protocol.Lease {
	count := 0
	for i := range batches.Len() {
		count += batches.At(i).At(4).Len()
	}
	leases := make([]protocol.Lease, 0, count)
	for i := range batches.Len() {
		batch := batches.At(i)
		shared := protocol.Lease{StartIn: batch.At(1).Wait()}
		shared.ExpiresIn = time.Duration(DecodeHeader(&shared.Job, strings.TrimSuffix(batch.At(0).Text(), "\n")).UnixMilli()-now) * time.Millisecond
		ids, numbers, bodies, payloads, errors, saved := batch.At(2).Text(), batch.At(3).Text(), batch.At(4), batch.At(5), batch.At(6), batch.At(7)
		for k := range bodies.Len() {
			leases = append(leases, shared)
			lease := &leases[len(leases)-1]
			lease.Job.ID, lease.Number = IDAt(ids, k), IDAt(numbers, k)
			DecodeBody(&lease.Job, bodies.At(k).Text())
			lease.Job.Payload, lease.Job.Errors = []byte(payloads.At(k).Text()), DecodeErrors(errors.At(k).Text())
			if saved.Len() > 0 {
				decodeSaved(&lease.Job, saved.At(k))
			}
		}
	}
	return leases
}

// decodeSaved reads the three parts that lua/lib/saved.lua describes.
func decodeSaved(j *job.Job, saved Reply) {
	fraction, _, _ := strings.Cut(saved.At(0).Text(), "\t")
	if progress, err := strconv.ParseFloat(fraction, 64); err == nil {
		j.Progress = &progress
	}
	j.Checkpoint = optionalJSON(saved.At(1).Text())
	for line := range strings.Lines(saved.At(2).Text()) {
		f := Fields{strings.TrimSuffix(line, "\n")}
		j.Steps = append(j.Steps, job.Step{Name: Unquote(f.Text()), At: f.Time(), Until: f.Time(), Result: optionalJSON(f.Text())})
	}
}

func optionalJSON(text string) json.RawMessage {
	if text == "" {
		return nil
	}
	return json.RawMessage(text)
}

// QuoteError cuts an error's text to the limit, between characters.
func QuoteError(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) > job.MaxErrorBytes {
		text = strings.ToValidUTF8(text[:job.MaxErrorBytes], "")
	}
	return Quote(text)
}

// The settings of a job that gives none. A record leaves them out, so they are part of the format.
const (
	DefaultMaxAttempts = 20
	DefaultBackoffBase = time.Second
	DefaultBackoffMax  = time.Hour
	DefaultTimeout     = time.Hour
)
