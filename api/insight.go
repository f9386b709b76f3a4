package api

import (
	"cmp"
	"context"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/singleflight"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/internal/store/search"
)

func (s *server) listCauses(c echo.Context) error {
	var limit int64
	if err := read(c, func(o input.Object) { limit = o.Get("limit").Int(1, job.MaxBatch) }, nothing); err != nil {
		return err
	}
	causes, err := search.New(s.store).Causes(c.Request().Context(), int(cmp.Or(limit, defaultPageSize)))
	return answer(c, map[string]any{"causes": causes}, err)
}

func (s *server) explainJob(c echo.Context) error {
	id, err := readAt(c, "id", nothing, nothing)
	if err != nil {
		return err
	}
	reasons, err := s.store.Explain(c.Request().Context(), id)
	return answer(c, map[string]any{"reasons": reasons}, err)
}

// forecast returns a handler that keeps a slow forecast for a hundred times as long as it took,
// up to five minutes, so that open dashboards cost little however many schedules there are.
func (s *server) forecast() echo.HandlerFunc {
	const slow = 10 * time.Millisecond
	var making singleflight.Group // runs one at a time, which guards the two below
	var last job.Forecast
	var keepUntil time.Time
	return func(c echo.Context) error {
		if err := read(c, nothing, nothing); err != nil {
			return err
		}
		forecast, err, _ := making.Do("", func() (any, error) {
			start := time.Now()
			if start.Before(keepUntil) {
				return last, nil
			}
			made, err := s.schedules.Forecast(context.WithoutCancel(c.Request().Context()))
			if took := time.Since(start); err == nil && took > slow {
				last, keepUntil = made, time.Now().Add(min(100*took, 5*time.Minute))
			}
			return made, err
		})
		return answer(c, forecast, err)
	}
}
