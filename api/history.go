package api

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/internal/store/stats"
)

func (s *server) history(c echo.Context) error {
	var span job.Span
	if err := read(c, func(o input.Object) { span = input.Enum(o.Get("span"), job.LastHour, job.LastDay) }, nothing); err != nil {
		return err
	}
	history, err := stats.New(s.store).History(c.Request().Context(), cmp.Or(span, job.LastHour))
	return answer(c, history, err)
}
