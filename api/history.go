package api

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
)

func (s *server) getHistory(c echo.Context) error {
	var span job.Span
	err := readRequest(c, func(o input.Object) { span = input.Enum(o.Get("span"), job.LastHour, job.LastDay) }, noFields)
	if err != nil {
		return err
	}
	history, err := s.stats.History(c.Request().Context(), cmp.Or(span, job.LastHour))
	return respond(c, history, err)
}
