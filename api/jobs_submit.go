package api

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/internal/plainjson"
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
		existing, err := s.duplicatesOf(outcomes).next(ctx)
		if err != nil {
			return err
		}
		setLocation(c, "/v1/jobs/", outcome.ID)
		return writeJSON(c, http.StatusOK, existing)
	}
	setLocation(c, "/v1/jobs/", outcome.ID)
	writeBody(c, http.StatusCreated, jsonType, appendNewJob(make([]byte, 0, newJobBytes), &sub, outcome))
	return nil
}

// appendNewJob writes the reply for a new job by hand, since every submit needs one.
func appendNewJob(b []byte, sub *store.Submission, outcome store.Submitted) []byte {
	b = append(b, `{"id":`...)
	b = strconv.AppendInt(b, outcome.ID, 10)
	b = append(b, `,"state":"waiting","attempts":0,"run_at":`...)
	b = job.Time{Time: outcome.RunAt}.AppendJSON(b)
	if remarks := remarksOnJob(sub); remarks != nil {
		b, _ = plainjson.Append(append(b, `,"remarks":`...), remarks) // text always marshals
	}
	return append(b, '}')
}
