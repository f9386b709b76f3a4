package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
)

func (s *server) stats(c echo.Context) error {
	if err := read(c, nothing, nothing); err != nil {
		return err
	}
	stats, err := s.store.Stats(c.Request().Context())
	return answer(c, stats, err)
}

func (s *server) listWorkers(c echo.Context) error {
	if err := read(c, nothing, nothing); err != nil {
		return err
	}
	workers, err := s.store.Workers(c.Request().Context())
	return answer(c, map[string]any{"workers": workers}, err)
}

// The probes read no query: load balancers add their own, and a 400 would pass for a dead node.
func (s *server) healthy(c echo.Context) error {
	send(c, http.StatusOK, jsonType, []byte(`{"status":"ok"}`))
	return nil
}

func (s *server) ready(c echo.Context) error {
	if s.isStopping() {
		return job.ErrUnavailable.Problem("", "the node is stopping")
	}
	if err := s.store.Ping(c.Request().Context()); err != nil {
		return job.ErrUnavailable.Problem("", "the node cannot reach Redis")
	}
	return s.healthy(c)
}
