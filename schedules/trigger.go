package schedules

import (
	"context"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
)

const maxBackfill = 10_000

func (s *Service) occasions(ctx context.Context, tenant, name string) (o occasions, now time.Time, err error) {
	stored, plan, err := s.read(ctx, tenant, name)
	if err == nil {
		o, err = rules{}.occasionsOf(stored, plan)
	}
	return o, stored.ReadAt, err
}

// Trigger makes one of a schedule's jobs, due now, whatever its pause and bounds, and never skipped.
// With a key, a repeat gets the same job.
func (s *Service) Trigger(ctx context.Context, tenant, name, key string) (job.Job, error) {
	o, _, err := s.occasions(ctx, tenant, name)
	if err != nil {
		return job.Job{}, err
	}
	submission := o.job(time.Time{})
	submission.Key, submission.Jitter = key, 0
	answers, err := s.store.Submit(ctx, []store.Submission{submission})
	if err != nil {
		return job.Job{}, err
	}
	if answers[0].Err != nil {
		return job.Job{}, answers[0].Err
	}
	j, err := s.store.Get(ctx, answers[0].ID)
	j.Duplicate = answers[0].Duplicate
	return j, err
}

// Backfill makes a job for each occasion in a past range, ends included, that has none. It returns how many.
func (s *Service) Backfill(ctx context.Context, tenant, name string, from, to time.Time, force bool) (int, error) {
	o, now, err := s.occasions(ctx, tenant, name)
	switch {
	case err != nil:
		return 0, err
	case to.Before(from):
		return 0, job.ErrInvalid.Problem("to", "expected a time no earlier than from")
	case to.After(now.Add(time.Second)): // "until now", by a clock that is a little ahead
		return 0, job.ErrInvalid.Problem("to", "expected a time in the past; it is %s now", now.Format(time.RFC3339))
	case !force && from.Before(now.Add(-s.store.Retention())):
		return 0, job.ErrInvalid.Problem("from", "finished jobs are sure to be kept only for %v, so older occasions may have run "+
			`without a trace; add "force":true to run them all the same`, s.store.Retention())
	}
	var submissions []store.Submission
	for at := o.after(justBefore(from)); !at.IsZero() && !at.After(to) && !at.After(now); at = o.after(at) {
		if len(submissions) == maxBackfill {
			return 0, job.ErrInvalid.Problem("to", "the range has over %d occasions; end it before %s", maxBackfill, at.Format(time.RFC3339))
		}
		s := o.job(at)
		if s.Expiry != nil { // counted from the occasion, it would be over already
			s.Expiry = &store.When{At: now.Add(s.Expiry.After + s.Jitter)}
		}
		submissions = append(submissions, s)
	}
	return s.submitAll(ctx, submissions)
}

// submitAll goes a batch at a time, so that other submits get in between.
func (s *Service) submitAll(ctx context.Context, submissions []store.Submission) (made int, err error) {
	for len(submissions) > 0 {
		n := min(len(submissions), jobsPerRound, 1+bytesPerRound/(1+len(submissions[0].Payload)))
		answers, err := s.store.Submit(ctx, submissions[:n])
		if err != nil {
			return made, err
		}
		for _, answer := range answers {
			if answer.Err != nil {
				return made, answer.Err
			} else if !answer.Duplicate {
				made++
			}
		}
		submissions = submissions[n:]
	}
	return made, nil
}
