package worker

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/attempt"
	"github.com/ninesharp/ninesharp/internal/protocol"
)

// slots runs handlers, and keeps each lease from its grant until its report is answered.
type slots struct {
	base   context.Context // the parent of every handler's
	handle Handler
	name   string
	saver  saver
	// changed has a value when a handler has returned.
	changed chan struct{}
	// idle hands a job to a goroutine that has run one before, whose stack has grown already.
	idle chan *slot

	mu      sync.Mutex
	held    map[int64]*slot // by lease
	running int
	reports []job.Report
	took    time.Duration // by the handlers that have returned since the last take
}

// slot is one job in a worker's hands.
type slot struct {
	slots   *slots
	job     Job[json.RawMessage]
	attempt attempt.Attempt
	id      int64
	lease   int64
	ctx     context.Context
	cancel  context.CancelCauseFunc
	startIn time.Duration
	// expiry cancels the handler. It counts from when the last confirmed request was sent,
	// so it fires no later than the store lets the lease go.
	expiry    *time.Timer
	confirmed time.Time
	// limit is a little before the job's timeout, so that the handler's own error can still be reported.
	limit time.Time
	began time.Time
	saves int64
	over  bool // reported, or given up on
}

// start runs the jobs of a reply to a request that was sent at the given time.
func (s *slots) start(grants []protocol.Grant, sent time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	elapsed := time.Since(sent)
	for i := range grants {
		grant := &grants[i]
		timeout := time.Duration(grant.Job.Timeout)
		if grant.ExpiresIn <= elapsed && (timeout == 0 || grant.ExpiresIn < timeout) {
			// The reply took longer than the lease. The job may be another worker's by now.
			s.reports = append(s.reports, released(grant.Job.ID, grant.Lease))
			continue
		}
		ctx, cancel := context.WithCancelCause(s.base)
		sl := &slot{slots: s, id: grant.Job.ID, lease: grant.Lease, ctx: ctx, cancel: cancel, startIn: grant.StartIn, confirmed: sent}
		sl.job = Job[json.RawMessage]{Job: grant.Job, Args: grant.Job.Payload, Lease: grant.Lease}
		sl.job.Worker = s.name
		sl.attempt.Job, sl.attempt.Keeper = &sl.job.Job, sl
		attempt.Bind(&sl.job, &sl.attempt)
		if timeout > 0 {
			sl.limit = sent.Add(grant.StartIn + timeout - min(timeout/20, 250*time.Millisecond))
		}
		sl.expiry = time.AfterFunc(sl.left(sent, grant.ExpiresIn), func() { cancel(expiryCause(timeout, time.Since(sent))) })
		s.held[sl.lease] = sl
		s.running++
		select {
		case s.idle <- sl:
		default:
			go s.run(sl)
		}
	}
}

// left returns how long the handler may go on under a lease that a request got.
func (sl *slot) left(sent time.Time, lease time.Duration) time.Duration {
	end := sent.Add(lease)
	if !sl.limit.IsZero() && sl.limit.Before(end) {
		end = sl.limit
	}
	return time.Until(end)
}

// run runs a job, and then others until idle is closed.
func (s *slots) run(sl *slot) {
	for ; sl != nil; sl = <-s.idle {
		sl.attempt.Run(sl.ctx, func(ctx context.Context) error {
			time.Sleep(sl.startIn)
			sl.began = time.Now()
			return s.handle(ctx, &sl.job)
		}, func(report job.Report) { s.finish(sl, report) })
	}
}

// expiryCause tells a lease that the job's timeout cut short from one that was not renewed.
// The two clocks differ by the time that a request takes.
func expiryCause(timeout, lasted time.Duration) error {
	if timeout > 0 && lasted >= timeout-min(timeout/4, time.Second) {
		return ErrTimeout
	}
	return ErrLeaseLost
}

func released(id, lease int64) job.Report {
	return job.Report{Job: id, Lease: lease, Outcome: protocol.OutcomeReleased}
}

func (s *slots) finish(sl *slot, report job.Report) {
	report.Job, report.Lease = sl.id, sl.lease
	if report.Outcome == job.OutcomeFailed && errors.Is(context.Cause(sl.ctx), ErrStopping) {
		report = released(sl.id, sl.lease)
	}
	took := time.Since(sl.began)
	sl.cancel(nil)
	s.mu.Lock()
	s.took += took
	s.end(sl, report)
	s.mu.Unlock()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *slots) end(sl *slot, report job.Report) {
	if !sl.over {
		sl.over = true
		sl.expiry.Stop()
		s.running--
		s.reports = append(s.reports, report)
	}
}

// release gives back jobs that were granted and will not be run.
func (s *slots) release(grants []protocol.Grant) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range grants {
		s.reports = append(s.reports, released(grants[i].Job.ID, grants[i].Lease))
	}
}

// count returns how many handlers are running, and how many reports are waiting to be sent.
func (s *slots) count() (running, reports int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running, len(s.reports)
}

// take returns the reports for one request of about so many bytes, how many handlers are running,
// and how long those that have returned took.
func (s *slots) take(bytes int) (reports []job.Report, running int, took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := 0
	for n < min(len(s.reports), protocol.MaxItems) {
		// JSON may spell one byte of text in six.
		if bytes -= 64 + len(s.reports[n].Result) + 6*len(s.reports[n].Error); bytes < 0 && n > 0 {
			break
		}
		n++
	}
	reports = s.reports[:n:n]
	if s.reports = s.reports[n:]; len(s.reports) == 0 {
		s.reports = make([]job.Report, 0, n)
	}
	took, s.took = s.took, 0
	return reports, s.running, took
}

// forget drops the leases whose reports have been answered.
func (s *slots) forget(reports []job.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range reports {
		delete(s.held, reports[i].Lease)
	}
}

// cancel tells every handler that the worker is stopping.
func (s *slots) cancel() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sl := range s.held {
		sl.cancel(ErrStopping)
	}
}

// abandon releases the jobs of handlers that have not returned.
func (s *slots) abandon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sl := range s.held {
		s.end(sl, released(sl.id, sl.lease))
	}
}
