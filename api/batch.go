package api

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/internal/plainjson"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/schedules"
)

func (s *server) submitBatch(c echo.Context) error {
	batch, err := readBatch(c)
	if err != nil {
		return err
	}
	if batch.dryRun {
		return c.NoContent(http.StatusNoContent)
	}
	ctx := c.Request().Context()
	outcomes, err := s.store.Submit(ctx, batch.subs)
	if err != nil {
		return err
	}
	stored, err := s.putAll(ctx, batch.puts)
	if err != nil {
		return err
	}
	if err := batchFailure(outcomes, stored); err != nil {
		return err
	}
	originals, err := s.originals(ctx, outcomes)
	if err != nil {
		return err
	}

	b := append(make([]byte, 0, (len(outcomes)+1)*receiptBytes), `{"jobs":[`...)
	for i, recurring := range batch.recurring {
		if i > 0 {
			b = append(b, ',')
		}
		if recurring {
			b, err = s.appendStored(b, c, "jobs", i, &stored[0])
			stored = stored[1:]
		} else {
			b, err = s.appendSubmitted(b, c, i, outcomes[0], originals[0])
			outcomes, originals = outcomes[1:], originals[1:]
		}
		if err != nil {
			return err
		}
	}
	send(c, http.StatusOK, jsonType, append(b, "]}"...))
	return nil
}

// jobBatch is the jobs and the schedules of one request.
type jobBatch struct {
	subs []store.Submission
	putBatch
	recurring []bool // for each item, whether it is among the schedules
}

// readBatch gives each item that has no key one made of the request's key and its place.
func readBatch(c echo.Context) (batch jobBatch, err error) {
	key, err := headerKey(c.Request())
	if err != nil {
		return batch, err
	}
	if limit := job.MaxKeyBytes - len("/999"); len(key) > limit {
		return batch, job.ErrInvalid.Problem(keyHeader, "expected at most %d bytes for a batch, got %d", limit, len(key))
	}
	trace, bound := traceparent(c.Request()), boundTenant(c)
	err = read(c, readDryRun(&batch.dryRun), func(o input.Object) {
		jobs := o.Need("jobs")
		count := jobs.Len(job.MaxBatch)
		batch.subs, batch.recurring = make([]store.Submission, 0, count), make([]bool, 0, count)
		jobs.Batch(func(o input.Object) {
			var itemKey string
			if key != "" {
				itemKey = key + "/" + strconv.Itoa(len(batch.recurring))
			}
			recurring := o.Has("cron")
			batch.recurring = append(batch.recurring, recurring)
			if recurring {
				batch.add(readRecurring(o, itemKey, bound), o.Get("key"))
				return
			}
			sub := readSubmission(o, itemKey, bound)
			sub.Traceparent = trace
			batch.subs = append(batch.subs, sub)
		})
	})
	return batch, err
}

// batchFailure returns the error that should make the caller repeat the whole batch:
// an item's outcome is unknown, or Redis had room for none.
func batchFailure(jobs []store.Submitted, schedules []schedules.PutResult) error {
	total, full := len(jobs)+len(schedules), 0
	fatal := func(err error) bool {
		if errors.Is(err, job.ErrStoreFull) {
			full++
		}
		return full == total || errors.Is(err, job.ErrUnavailable)
	}
	for i := range jobs {
		if fatal(jobs[i].Err) {
			return jobs[i].Err
		}
	}
	for i := range schedules {
		if fatal(schedules[i].Err) {
			return schedules[i].Err
		}
	}
	return nil
}

// appendSubmitted appends the answer for a job in a batch.
func (s *server) appendSubmitted(b []byte, c echo.Context, index int, outcome store.Submitted, original *job.Job) ([]byte, error) {
	switch {
	case outcome.Err != nil:
		return s.appendItemProblem(b, c, "jobs", index, outcome.Err), nil
	case outcome.Duplicate:
		return plainjson.Append(b, original)
	}
	return appendReceipt(b, outcome), nil
}
