package api

import "github.com/labstack/echo/v4"

func (s *server) listWorkers(c echo.Context) error {
	if err := readRequest(c, noFields, noFields); err != nil {
		return err
	}
	workers, err := s.store.Workers(c.Request().Context())
	return respond(c, map[string]any{"workers": workers}, err)
}
