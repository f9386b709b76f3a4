package api

import "github.com/labstack/echo/v4"

func (s *server) getStats(c echo.Context) error {
	if err := readRequest(c, noFields, noFields); err != nil {
		return err
	}
	stats, err := s.store.Stats(c.Request().Context())
	return respond(c, stats, err)
}
