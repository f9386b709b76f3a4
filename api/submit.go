package api

import (
	"context"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/schedules"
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
	var put *schedules.Put
	err = read(c, nothing, func(o input.Object) {
		if o.Has("cron") {
			put = new(readRecurring(o, key, boundTenant(c)))
		} else {
			sub = readSubmission(o, key, boundTenant(c))
		}
	})
	switch {
	case err != nil:
		return err
	case key != "" && key != sub.Key && (put == nil || key != put.Name):
		return job.ErrInvalid.Problem("key", "it differs from the %s header; give one of them", keyHeader)
	case put != nil:
		return s.putOne(c, *put)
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
		originals, err := s.originals(r.Context(), outcomes)
		if err != nil {
			return err
		}
		locate(c, "/v1/jobs/", outcome.ID)
		return reply(c, http.StatusOK, originals[0])
	}
	locate(c, "/v1/jobs/", outcome.ID)
	send(c, http.StatusCreated, jsonType, appendReceipt(make([]byte, 0, receiptBytes), outcome))
	return nil
}

// originals returns the job of each duplicate, by its place among the outcomes.
func (s *server) originals(ctx context.Context, outcomes []store.Submitted) ([]*job.Job, error) {
	var ids []int64
	for _, outcome := range outcomes {
		if outcome.Duplicate && outcome.Err == nil {
			ids = append(ids, outcome.ID)
		}
	}
	found, err := s.store.GetMany(ctx, ids)
	if err != nil {
		return nil, err
	}
	jobs := make([]*job.Job, len(outcomes))
	for i, outcome := range outcomes {
		if !outcome.Duplicate || outcome.Err != nil {
			continue
		}
		j, kept := found[outcome.ID]
		if !kept {
			return nil, job.ErrUnavailable.Problem("", "the key's job was trimmed just now; a repeat of the request makes a new one")
		}
		j.Duplicate = true
		jobs[i] = new(shown(j))
	}
	return jobs, nil
}

func appendReceipt(b []byte, outcome store.Submitted) []byte {
	b = strconv.AppendInt(append(b, `{"id":`...), outcome.ID, 10)
	b = append(b, `,"state":"waiting","attempts":0,"run_at":`...)
	return append(job.Time{Time: outcome.RunAt}.AppendJSON(b), '}')
}
