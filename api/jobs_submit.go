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

// newJobBytes is about the size of the reply for one new job.
const newJobBytes = 96

// submitJob stores a job. A body with "cron" creates a schedule instead.
func (s *server) submitJob(c echo.Context) error {
	r := c.Request()
	headerKey, err := idempotencyKey(r)
	if err != nil {
		return err
	}
	var sub store.Submission
	var put *schedules.Put
	var key string // the body's, or else the header's
	err = readRequest(c, noFields, func(o input.Object) {
		if o.Has("cron") {
			put = new(readCronJob(o, headerKey, boundTenant(c)))
			key = put.Name
		} else {
			sub = readSubmission(o, headerKey, boundTenant(c))
			key = sub.Key
		}
	})
	if err != nil {
		return err
	}
	if headerKey != "" && headerKey != key {
		return job.ErrInvalid.Problem("key", "it differs from the %s header; give one of them", keyHeader)
	}
	if put != nil {
		return s.putOne(c, *put)
	}
	sub.Traceparent = traceparent(r)
	return s.submitOne(c, sub)
}

func (s *server) submitOne(c echo.Context, sub store.Submission) error {
	ctx := c.Request().Context()
	outcomes, err := s.store.Submit(ctx, []store.Submission{sub})
	if err != nil {
		return err
	}
	outcome := outcomes[0]
	if outcome.Err != nil {
		return outcome.Err
	}
	if outcome.Duplicate {
		duplicates, err := s.duplicateJobs(ctx, outcomes)
		if err != nil {
			return err
		}
		setLocation(c, "/v1/jobs/", outcome.ID)
		return writeJSON(c, http.StatusOK, duplicates[0])
	}
	setLocation(c, "/v1/jobs/", outcome.ID)
	writeBody(c, http.StatusCreated, jsonType, appendNewJob(make([]byte, 0, newJobBytes), outcome))
	return nil
}

// duplicateJobs returns the existing job for each outcome that is a duplicate, and nil for the others.
func (s *server) duplicateJobs(ctx context.Context, outcomes []store.Submitted) ([]*job.Job, error) {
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
		j, exists := found[outcome.ID]
		if !exists {
			return nil, job.ErrUnavailable.Problem("", "the key's job was trimmed just now; a repeat of the request makes a new one")
		}
		j.Duplicate = true
		jobs[i] = new(withErrorList(j))
	}
	return jobs, nil
}

// appendNewJob writes the reply for a new job by hand, since every submit needs one.
func appendNewJob(b []byte, outcome store.Submitted) []byte {
	b = append(b, `{"id":`...)
	b = strconv.AppendInt(b, outcome.ID, 10)
	b = append(b, `,"state":"waiting","attempts":0,"run_at":`...)
	b = job.Time{Time: outcome.RunAt}.AppendJSON(b)
	return append(b, '}')
}
