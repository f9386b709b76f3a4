package api

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/internal/store"
)

// receiptBytes is about the size of the answer for one new job.
const receiptBytes = 96

func (s *server) submit(c echo.Context) error {
	r := c.Request()
	key, err := headerKey(r)
	if err != nil {
		return err
	}
	var sub store.Submission
	if err := read(c, nothing, func(o input.Object) { sub = readSubmission(o) }); err != nil {
		return err
	}
	if sub.Key == "" {
		sub.Key = key
	} else if key != "" && key != sub.Key {
		return job.ErrInvalid.Problem("key", "it differs from the %s header; give one of them", keyHeader)
	}
	sub.Traceparent = traceparent(r)

	outcomes, err := s.store.Submit(r.Context(), []store.Submission{sub})
	if err != nil {
		return err
	}
	outcome := outcomes[0]
	if outcome.Err != nil {
		return outcome.Err
	}
	if outcome.Duplicate {
		original, err := s.original(r.Context(), outcome.ID)
		if err != nil {
			return err
		}
		locate(c, "/v1/jobs/", outcome.ID)
		return reply(c, http.StatusOK, original)
	}
	locate(c, "/v1/jobs/", outcome.ID)
	send(c, http.StatusCreated, jsonType, appendReceipt(make([]byte, 0, receiptBytes), outcome))
	return nil
}

func (s *server) submitBatch(c echo.Context) error {
	subs, err := readBatch(c)
	if err != nil {
		return err
	}
	ctx := c.Request().Context()
	outcomes, err := s.store.Submit(ctx, subs)
	if err != nil {
		return err
	}
	if err := batchFailure(outcomes); err != nil {
		return err
	}
	originals, err := s.originals(ctx, outcomes)
	if err != nil {
		return err
	}

	b := append(make([]byte, 0, (len(outcomes)+1)*receiptBytes), `{"jobs":[`...)
	for i, outcome := range outcomes {
		if i > 0 {
			b = append(b, ',')
		}
		switch {
		case outcome.Err != nil:
			b = s.appendItemProblem(b, c, "jobs", i, outcome.Err)
		case outcome.Duplicate:
			if b, err = appendJSON(b, originals[i]); err != nil {
				return err
			}
		default:
			b = appendReceipt(b, outcome)
		}
	}
	send(c, http.StatusOK, jsonType, append(b, "]}"...))
	return nil
}

// readBatch gives each job that has no key one made of the request's key and its place.
func readBatch(c echo.Context) ([]store.Submission, error) {
	key, err := headerKey(c.Request())
	if err != nil {
		return nil, err
	}
	if limit := job.MaxKeyBytes - len("/999"); len(key) > limit {
		return nil, job.ErrInvalid.Problem(keyHeader, "expected at most %d bytes for a batch, got %d", limit, len(key))
	}
	trace := traceparent(c.Request())
	var subs []store.Submission
	err = read(c, nothing, func(o input.Object) {
		jobs := o.Need("jobs")
		subs = make([]store.Submission, 0, jobs.Len(job.MaxBatch))
		jobs.Batch(func(o input.Object) {
			sub := readSubmission(o)
			if sub.Key == "" && key != "" {
				sub.Key = key + "/" + strconv.Itoa(len(subs))
			}
			sub.Traceparent = trace
			subs = append(subs, sub)
		})
	})
	return subs, err
}

// batchFailure returns the error that should make the caller repeat the whole batch:
// an item's outcome is unknown, or Redis had room for none.
func batchFailure(outcomes []store.Submitted) error {
	full := 0
	for _, outcome := range outcomes {
		switch {
		case outcome.Err == nil:
		case errors.Is(outcome.Err, job.ErrUnavailable):
			return outcome.Err
		case errors.Is(outcome.Err, job.ErrStoreFull):
			if full++; full == len(outcomes) {
				return outcome.Err
			}
		}
	}
	return nil
}

// original returns the job that a repeated key had made.
func (s *server) original(ctx context.Context, id int64) (*job.Job, error) {
	j, err := s.store.Get(ctx, id)
	if errors.Is(err, job.ErrNotFound) {
		return nil, job.ErrUnavailable.Problem("", "the key's job was trimmed just now; a repeat of the request makes a new one")
	}
	j.Duplicate = true
	return new(shown(j)), err
}

// originals returns the job of each duplicate, by its place in the batch.
func (s *server) originals(ctx context.Context, outcomes []store.Submitted) ([]*job.Job, error) {
	jobs := make([]*job.Job, len(outcomes))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i, outcome := range outcomes {
		if id := outcome.ID; outcome.Duplicate && outcome.Err == nil {
			group.Go(func() (err error) {
				jobs[i], err = s.original(ctx, id)
				return err
			})
		}
	}
	return jobs, group.Wait()
}

func appendReceipt(b []byte, outcome store.Submitted) []byte {
	b = strconv.AppendInt(append(b, `{"id":`...), outcome.ID, 10)
	b = append(b, `,"state":"waiting","attempts":0,"run_at":`...)
	return append(job.Time{Time: outcome.RunAt}.AppendJSON(b), '}')
}
