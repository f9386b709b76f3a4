package api

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/timetable"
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
	var put *timetable.Put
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

// original returns the job that a repeated key had made.
func (s *server) original(ctx context.Context, id int64) (*job.Job, error) {
	j, err := s.store.Get(ctx, id)
	if errors.Is(err, job.ErrNotFound) {
		return nil, job.ErrUnavailable.Problem("", "the key's job was trimmed just now; a repeat of the request makes a new one")
	}
	j.Duplicate = true
	return new(shown(j)), err
}

func appendReceipt(b []byte, outcome store.Submitted) []byte {
	b = strconv.AppendInt(append(b, `{"id":`...), outcome.ID, 10)
	b = append(b, `,"state":"waiting","attempts":0,"run_at":`...)
	return append(job.Time{Time: outcome.RunAt}.AppendJSON(b), '}')
}
