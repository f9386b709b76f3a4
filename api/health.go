package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
)

// The probes ignore the query: load balancers add their own, and a 400 would look like a dead node.
func (s *server) healthy(c echo.Context) error {
	writeBody(c, http.StatusOK, jsonType, []byte(`{"status":"ok"}`))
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

func (s *server) isStopping() bool {
	select {
	case <-s.stopping:
		return true
	default:
		return false
	}
}
