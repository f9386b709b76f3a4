package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/plainjson"
)

// handleError is Echo's error handler. It answers with the error as a problem.
func (s *server) handleError(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	p := s.toProblem(c, err)
	if p.Status == http.StatusTooManyRequests || p.Status == http.StatusServiceUnavailable {
		c.Response().Header().Set("Retry-After", "1")
	}
	if p.Status == http.StatusUnauthorized {
		c.Response().Header().Set("WWW-Authenticate", `Bearer realm="ninesharp"`)
	}
	body, _ := plainjson.Marshal(p) // a problem is all text and numbers
	writeBody(c, p.Status, "application/problem+json", body)
}

// toProblem is the one place where an error gets its status.
func (s *server) toProblem(c echo.Context, err error) *job.Problem {
	var p job.Problem
	r := c.Request()
	known, isProblem := errors.AsType[*job.Problem](err)
	switch {
	case isProblem:
		p = *known
	case errors.Is(err, echo.ErrNotFound) && strings.HasPrefix(r.URL.Path, "/v1/schedules/"):
		p = *slashInName(r)
	case errors.Is(err, echo.ErrNotFound):
		p = *job.ErrNotFound.Problem("", "there is no route %.128q; the API is under /v1, as in POST /v1/jobs", r.URL.Path)
	case errors.Is(err, echo.ErrMethodNotAllowed):
		p = *job.ErrInvalid.Problem("", "%.128q takes %s, not %.16s", r.URL.Path, c.Response().Header().Get("Allow"), r.Method)
		p.Status = http.StatusMethodNotAllowed
	case errors.Is(err, job.ErrStoreFull):
		p = *job.ErrStoreFull.Problem("", "Redis is out of memory; try again when workers have drained some jobs")
	case errors.Is(err, job.ErrUnavailable), errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		s.log.Debug("request not served", "method", r.Method, "route", c.Path(), "error", err)
		p = *job.ErrUnavailable.Problem("", "Redis did not answer; the request may have taken effect, so repeat it with the same key")
	default:
		s.log.Error("request failed", "method", r.Method, "route", c.Path(), "error", err)
		p = *job.ErrInternal.Problem("", "the node failed; its log has the cause")
	}
	if p.Status == 0 {
		p.Status = statusOf(p.Code)
	}
	p.Title = http.StatusText(p.Status)
	return &p
}

// appendItemProblem appends the error of one item of a batch.
func (s *server) appendItemProblem(b []byte, c echo.Context, listName string, index int, err error) []byte {
	p := s.toProblem(c, err)
	if p.Field != "" {
		p.Field = fmt.Sprintf("%s[%d].%s", listName, index, p.Field)
	}
	b, _ = plainjson.Append(append(b, `{"error":`...), p)
	return append(b, '}')
}

func statusOf(code job.Code) int {
	switch code {
	case job.ErrInvalid:
		return http.StatusBadRequest
	case job.ErrUnauthorized:
		return http.StatusUnauthorized
	case job.ErrForbidden:
		return http.StatusForbidden
	case job.ErrNotFound:
		return http.StatusNotFound
	case job.ErrLeaseLost, job.ErrWrongState, job.ErrKeyConflict:
		return http.StatusConflict
	case job.ErrTooLarge:
		return http.StatusRequestEntityTooLarge
	case job.ErrTenantFull:
		return http.StatusTooManyRequests
	case job.ErrUnavailable, job.ErrStoreFull:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

func recoverPanic(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return next(c)
	}
}
