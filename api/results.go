package api

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
)

func (s *server) report(c echo.Context) error {
	id, err := pathNumber(c, "id")
	if err != nil {
		return err
	}
	var report job.Report
	lease, err := readAt(c, "lease", nothing, func(o input.Object) { report = readReport(o) })
	if err != nil {
		return err
	}
	report.Job, report.Lease = id, lease
	refusals, err := s.store.Finish(c.Request().Context(), []job.Report{report})
	if err != nil {
		return err
	}
	if refusals[0] != nil {
		return refusals[0]
	}
	return c.NoContent(http.StatusNoContent)
}

func (s *server) reportBatch(c echo.Context) error {
	var reports []job.Report
	err := read(c, nothing, func(o input.Object) {
		o.Need("results").Batch(func(o input.Object) {
			id, lease := o.Need("job").Int(1, maxID), o.Need("lease").Int(1, maxID)
			report := readReport(o)
			report.Job, report.Lease = id, lease
			reports = append(reports, report)
		})
	})
	if err != nil {
		return err
	}
	refusals, err := s.store.Finish(c.Request().Context(), reports)
	if err != nil {
		return err
	}
	b := []byte(`{"results":[`)
	for i, refusal := range refusals {
		if i > 0 {
			b = append(b, ',')
		}
		switch {
		case refusal == nil:
			b = append(b, "{}"...)
		case errors.Is(refusal, job.ErrUnavailable): // the whole batch is safe to repeat
			return refusal
		default:
			b = s.appendItemProblem(b, c, "results", i, refusal)
		}
	}
	send(c, http.StatusOK, jsonType, append(b, "]}"...))
	return nil
}

// readReport refuses a field that the outcome has no use for, unless it is empty.
func readReport(o input.Object) job.Report {
	report := job.Report{Outcome: input.Enum(o.Need("outcome"), job.OutcomeSucceeded, job.OutcomeFailed, job.OutcomeSnoozed)}
	result, text, permanent, retryIn := o.Get("result"), o.Get("error"), o.Get("permanent"), o.Get("retry_in")
	report.Result, report.Error, report.Permanent = result.JSON(job.MaxResultBytes), text.Text(), permanent.Bool()
	checkpoint := o.Get("checkpoint")
	report.Checkpoint = checkpoint.JSON(job.MaxCheckpointBytes)
	if retryIn.Given() {
		report.RetryIn = new(job.Duration(retryIn.Duration()))
	}

	const misplaced = "this goes with the outcome %s, not %s"
	switch outcome := report.Outcome; {
	case result.Given() && outcome != job.OutcomeSucceeded:
		result.Refuse(misplaced, job.OutcomeSucceeded, outcome)
	case report.Error != "" && outcome != job.OutcomeFailed:
		text.Refuse(misplaced, job.OutcomeFailed, outcome)
	case report.Permanent && outcome != job.OutcomeFailed:
		permanent.Refuse(misplaced, job.OutcomeFailed, outcome)
	case retryIn.Given() && outcome == job.OutcomeSucceeded:
		retryIn.Refuse(misplaced, "failed or snoozed", outcome)
	case checkpoint.Given() && outcome == job.OutcomeSucceeded:
		checkpoint.Refuse(misplaced, "failed or snoozed", outcome)
	case !retryIn.Given() && outcome == job.OutcomeSnoozed:
		retryIn.Refuse(`a snooze needs its length, such as "10m"`)
	}
	return report
}
