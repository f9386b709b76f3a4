package protocol

import (
	"bytes"
	"encoding/json"
	"math"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/nesting"
)

// Limits on one request.
const (
	MaxItems  = 500 // reports, tickets claimed, tickets returned, or renewals: each
	MaxQueues = 100
	MaxSlots  = 1_000_000
	MinLease  = time.Second
	MaxLease  = 12 * time.Hour
	MaxWait   = 100 * 365 * 24 * time.Hour
)

// OutcomeReleased gives a job back with its attempt refunded.
const OutcomeReleased job.Outcome = "released"

// Sync is a worker's main request. Sent again unchanged, it gets the same leases.
type Sync struct {
	// Session names one run of a worker, and Sequence one of its syncs.
	Session  string
	Sequence int64
	Worker   string
	Queues   []string
	// Slots is 0 in a worker's last sync. Free includes the slots that Claims are for.
	Slots, Running, Free int
	Lease                time.Duration
	// Backlog repeats that of the last reply.
	Backlog uint32
	// Missing asks the node to create the streams and consumers of the worker's queues.
	Missing bool

	Reports         []job.Report
	Claims, Returns []Tickets
}

// Encode returns the request.
func (s *Sync) Encode() []byte {
	w := writer{make([]byte, 0, 512+64*len(s.Reports))}
	w.line("worker").text(s.Session).int(s.Sequence).text(s.Worker).text(strings.Join(s.Queues, " ")).
		int(int64(s.Slots)).int(int64(s.Running)).int(int64(s.Free)).millis(s.Lease).int(int64(s.Backlog))
	if s.Missing {
		w.line("missing")
	}
	for i := range s.Reports {
		w.report(&s.Reports[i])
	}
	for _, t := range s.Claims {
		w.tickets("claim", t)
	}
	for _, t := range s.Returns {
		w.tickets("return", t)
	}
	return w.b
}

func (w *writer) report(r *job.Report) {
	w.line(string(r.Outcome)).int(r.Job).int(r.Lease)
	switch r.Outcome {
	case job.OutcomeSucceeded:
		w.raw(r.Result)
	case job.OutcomeFailed:
		w.quoted(r.Error)
		if r.Permanent {
			w.text("permanent")
		} else {
			w.text("")
		}
	}
	if r.RetryIn != nil {
		w.millis(time.Duration(*r.RetryIn))
	}
}

var sessionPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{8,32}$`)

// DecodeSync reads and checks a request.
func DecodeSync(message []byte) (Sync, error) {
	r := reader{message: message}
	if !r.next() || r.word != "worker" {
		r.fail("expected a worker line first")
	}
	s := r.worker()
	var claimed, returned int
	for r.next() {
		switch r.word {
		case "missing":
			s.Missing = true
		case "succeeded", "failed", "snoozed", "released":
			if s.Reports == nil {
				s.Reports = make([]job.Report, 0, min(MaxItems, 1+bytes.Count(r.message, []byte{'\n'})))
			}
			s.Reports = append(s.Reports, r.report())
		case "claim":
			s.Claims = append(s.Claims, r.tickets())
			claimed += max(1, len(s.Claims[len(s.Claims)-1].Jobs))
		case "return":
			s.Returns = append(s.Returns, r.tickets())
			returned += max(1, len(s.Returns[len(s.Returns)-1].Jobs))
		}
		if max(len(s.Reports), claimed, returned) > MaxItems {
			r.fail("expected at most %d of them in one request", MaxItems)
		}
	}
	return s, r.err
}

func (r *reader) worker() Sync {
	s := Sync{
		Session:  r.text(),
		Sequence: r.int(),
		Worker:   r.text(),
		Queues:   strings.Fields(r.text()),
		Slots:    int(r.within("slots", 0, MaxSlots)),
		Running:  int(r.within("running", 0, MaxSlots)),
		Free:     int(r.within("free", 0, 2*MaxSlots)),
		Lease:    r.lease(),
		Backlog:  uint32(r.within("backlog", 0, math.MaxUint32)), // in range
	}
	if !sessionPattern.MatchString(s.Session) {
		r.fail("session: expected 8 to 32 letters, digits, _ or -")
	}
	if err := job.CheckName(s.Worker); err != nil {
		r.fail("name: %w", err)
	}
	if len(s.Queues) == 0 || len(s.Queues) > MaxQueues {
		r.fail("expected 1 to %d queues, got %d", MaxQueues, len(s.Queues))
	}
	for _, queue := range s.Queues {
		if err := job.CheckQueue(queue); err != nil {
			r.fail("queue: %w", err)
		}
	}
	return s
}

func (r *reader) lease() time.Duration {
	return time.Duration(r.within("lease", MinLease.Milliseconds(), MaxLease.Milliseconds())) * time.Millisecond
}

func (r *reader) report() job.Report {
	report := job.Report{Outcome: job.Outcome(r.word), Job: r.int(), Lease: r.int()}
	switch report.Outcome {
	case job.OutcomeSucceeded:
		report.Result = r.json("result", job.MaxResultBytes)
		return report
	case job.OutcomeFailed:
		report.Error, report.Permanent = r.quoted(), r.text() == "permanent"
	}
	report.RetryIn = r.wait("wait")
	return report
}

// wait reads a duration that may be left out.
func (r *reader) wait(name string) *job.Duration {
	if len(r.fields) == 0 || r.fields[0] == '\t' {
		r.raw()
		return nil
	}
	return new(job.Duration(r.within(name, 0, MaxWait.Milliseconds())) * job.Duration(time.Millisecond))
}

// json reads and checks a worker's JSON, which may be left out.
func (r *reader) json(name string, limit int) json.RawMessage {
	field := r.raw()
	if len(field) == 0 {
		return nil
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, field); err != nil || !utf8.Valid(field) || compact.Len() > limit || nesting.TooDeep(field) {
		r.fail("expected the %s to be JSON of at most %d bytes and %d levels", name, limit, job.MaxDepth)
	}
	return compact.Bytes()
}
