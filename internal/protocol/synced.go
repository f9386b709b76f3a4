package protocol

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// Synced is the reply to a Sync.
type Synced struct {
	// Backlog is not zero while the worker's queues have more due jobs. The worker sends it back,
	// at once if it has changed.
	Backlog uint32
	// Lost holds the leases whose reports were refused.
	Lost   []int64
	Leases []Lease
}

// Lease is one as it is given out. Both durations count from when the request was answered.
type Lease struct {
	Number    int64
	ExpiresIn time.Duration
	// StartIn is how long the worker must wait before it starts the job, for the sake of a rate.
	StartIn time.Duration
	Job     job.Job
}

// extras are the fields that most jobs lack.
type extras struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Traceparent string            `json:"traceparent,omitempty"`
	Schedule    string            `json:"schedule,omitempty"`
	Unique      *job.Uniqueness   `json:"unique,omitempty"`
	Serial      string            `json:"serial,omitempty"`
	Errors      []job.Failure     `json:"errors,omitempty"`
}

// SyncedWriter builds a reply of bounded size.
type SyncedWriter struct {
	w     writer
	limit int
}

// NewSyncedWriter starts a reply of at most limit bytes, with room for about so many leases.
func NewSyncedWriter(backlog uint32, lost []int64, leases, limit int) *SyncedWriter {
	s := &SyncedWriter{w: writer{make([]byte, 0, 64+320*leases)}, limit: limit}
	s.w.line("ok").int(int64(backlog))
	for _, lease := range lost {
		s.w.line("lost").int(lease)
	}
	return s
}

// Add appends a lease and what its job has saved, unless they do not all fit.
func (s *SyncedWriter) Add(lease *Lease) bool {
	j, before := &lease.Job, len(s.w.b)
	var more []byte
	if len(j.Labels) > 0 || j.Traceparent != "" || j.Schedule != "" || j.Unique != nil || j.Serial != "" || len(j.Errors) > 0 {
		more, _ = json.Marshal(extras{j.Labels, j.Traceparent, j.Schedule, j.Unique, j.Serial, j.Errors}) // text always marshals
	}
	s.w.line("lease").int(lease.Number).int(lease.ExpiresIn.Milliseconds()).int(lease.StartIn.Microseconds()).
		int(j.ID).text(j.Kind).raw(j.Payload).text(j.Tenant).text(j.Queue).text(string(j.Priority)).quoted(j.Key).
		int(int64(j.Attempts)).int(int64(j.MaxAttempts)).millis(time.Duration(j.Timeout)).
		millis(time.Duration(j.Backoff.Base)).millis(time.Duration(j.Backoff.Max)).
		time(j.RunAt).time(j.ScheduledFor).time(j.CreatedAt).time(j.StartedAt).time(j.ExpiresAt).raw(more)
	s.w.saved(j)
	if len(s.w.b) > s.limit {
		s.w.b = s.w.b[:before]
		return false
	}
	return true
}

// Bytes returns the reply.
func (s *SyncedWriter) Bytes() []byte { return s.w.b }

// DecodeSynced reads a reply. The payloads share its memory.
func DecodeSynced(message []byte) (Synced, error) {
	r := reader{message: message}
	if err := r.status(); err != nil {
		return Synced{}, err
	}
	s := Synced{
		Backlog: uint32(r.int()), // only sent back
		Leases:  make([]Lease, 0, min(MaxItems, bytes.Count(message, []byte{'\n'}))),
	}
	var kind, tenant, queue, priority string
	for r.next() {
		switch r.word {
		case "lost":
			s.Lost = append(s.Lost, r.int())
		case "lease":
			s.Leases = append(s.Leases, Lease{Number: r.int(), ExpiresIn: r.millis(), StartIn: time.Duration(r.int()) * time.Microsecond})
			j := &s.Leases[len(s.Leases)-1].Job
			j.ID, j.State, j.Kind, j.Payload = r.int(), job.Running, r.textReusing(&kind), r.raw()
			j.Tenant, j.Queue, j.Priority, j.Key = r.textReusing(&tenant), r.textReusing(&queue), job.Priority(r.textReusing(&priority)), r.quoted()
			j.Attempts, j.MaxAttempts, j.Timeout = int(r.int()), int(r.int()), job.Duration(r.millis())
			j.Backoff = job.BackoffPolicy{Base: job.Duration(r.millis()), Max: job.Duration(r.millis())}
			j.RunAt, j.ScheduledFor, j.CreatedAt, j.StartedAt, j.ExpiresAt = r.time(), r.time(), r.time(), r.time(), r.time()
			r.extras(j)
		case "saved", "step":
			if len(s.Leases) > 0 {
				r.saved(&s.Leases[len(s.Leases)-1].Job)
			}
		}
	}
	return s, r.err
}

func (r *reader) extras(j *job.Job) {
	field := r.raw()
	if len(field) == 0 {
		return
	}
	var more extras
	if err := json.Unmarshal(field, &more); err != nil {
		r.fail("%w", err)
	}
	j.Labels, j.Traceparent, j.Schedule, j.Errors = more.Labels, more.Traceparent, more.Schedule, more.Errors
	j.Unique, j.Serial = more.Unique, more.Serial
}
