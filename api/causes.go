package api

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
)

func (s *server) listCauses(c echo.Context) error {
	var limit int64
	var tenant string
	err := readRequest(c, func(o input.Object) {
		limit = o.Get("limit").Int(1, job.MaxBatch)
		tenant = readTenant(c, o)
	}, noFields)
	if err != nil {
		return err
	}
	causes, err := s.search.Causes(c.Request().Context(), tenant, int(cmp.Or(limit, defaultPageSize)))
	return respond(c, map[string]any{"causes": causes}, err)
}
