package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/internal/plainjson"
	"github.com/ninesharp/ninesharp/schedules"
)

// readDryRun returns the reader of a batch's query. A dry run lets a sender check many batches before it stores the first.
func readDryRun(dryRun *bool) func(input.Object) {
	return func(o input.Object) { *dryRun = o.Get("dry_run").Bool() }
}

// draftSchedules answers with each schedule as it would be, and as it is.
func (s *server) draftSchedules(c echo.Context, puts []schedules.Put) error {
	drafts, err := s.schedules.Draft(c.Request().Context(), puts)
	if err != nil {
		return err
	}
	type drafted struct {
		job.Schedule
		Current *job.Schedule `json:"current"`
	}
	b := []byte(`{"schedules":[`)
	for i, draft := range drafts {
		if i > 0 {
			b = append(b, ',')
		}
		if draft.Err != nil {
			b = s.appendItemProblem(b, c, "schedules", i, draft.Err)
		} else if b, err = plainjson.Append(b, drafted{draft.Schedule, draft.Current}); err != nil {
			return err
		}
	}
	send(c, http.StatusOK, jsonType, append(b, "]}"...))
	return nil
}
