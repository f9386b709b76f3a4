package api

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
)

const (
	// Bodies over smallBody share bodyBudget, and wait up to budgetWait for their part of it.
	smallBody  = 64 << 10
	bodyBudget = 4 * job.MaxRequestBytes
	budgetWait = 3 * time.Second

	// A body has bodyGrace, and a second more for each bodyRate bytes that have come.
	bodyGrace = 10 * time.Second
	bodyRate  = 128 << 10

	maxDiscard   = 4 * job.MaxRequestBytes
	maxFormBytes = 1 << 20
)

// meterBody bounds the time that a body may take, and the memory of all the bodies in hand.
func (s *server) meterBody(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		size := r.ContentLength
		if size == 0 {
			return next(c)
		}
		// net/http goes by the type of its own request's body, so the change is made to a copy.
		r = r.WithContext(r.Context())
		c.SetRequest(r)
		r.Body = &pacedBody{ReadCloser: r.Body, control: http.NewResponseController(c.Response().Writer), due: time.Now().Add(bodyGrace)}
		if size < 0 {
			size = sizeAtMost(r)
		}
		if size <= smallBody {
			return next(c)
		}
		if size > job.MaxRequestBytes {
			return refuseUnread(c, tooLarge())
		}
		ctx, cancel := context.WithTimeout(r.Context(), budgetWait)
		defer cancel()
		if s.bodies.Acquire(ctx, size) != nil {
			return refuseUnread(c, job.ErrUnavailable.Problem("", "the node is busy with other large requests; this one had no effect, so send it again"))
		}
		defer s.bodies.Release(size)
		return next(c)
	}
}

// sizeAtMost looks far enough into a body of unstated length to tell whether it is small.
func sizeAtMost(r *http.Request) int64 {
	ahead := bufio.NewReaderSize(r.Body, smallBody)
	r.Body = io.NopCloser(ahead)
	if _, err := ahead.Peek(smallBody); err != nil {
		return smallBody
	}
	return job.MaxRequestBytes
}

// pacedBody fails once its sender has fallen behind.
type pacedBody struct {
	io.ReadCloser
	control *http.ResponseController
	due     time.Time
	end     error
}

func (b *pacedBody) Read(p []byte) (n int, err error) {
	if b.end != nil { // a deadline set after the end would cancel the request
		return 0, b.end
	}
	_ = b.control.SetReadDeadline(b.due) // a caller in this process has no connection
	n, b.end = b.ReadCloser.Read(p)
	b.due = b.due.Add(time.Duration(n) * time.Second / bodyRate)
	return n, b.end
}

func readBody(r *http.Request) ([]byte, error) {
	if r.ContentLength <= job.MaxRequestBytes {
		body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
		_, err := body.ReadFrom(io.LimitReader(r.Body, job.MaxRequestBytes+1))
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			slow := job.ErrUnavailable.Problem("", "the body came too slowly: %d bytes so far, where %d KiB a second is expected", body.Len(), bodyRate>>10)
			slow.Status = http.StatusRequestTimeout
			return nil, slow
		case err != nil:
			return nil, job.ErrInvalid.Problem("", "the body broke off after %d bytes", body.Len())
		case body.Len() <= job.MaxRequestBytes:
			return body.Bytes(), nil
		}
	}
	discardBody(r)
	return nil, tooLarge()
}

func tooLarge() error {
	return job.ErrTooLarge.Problem("", "expected a request of at most %d MiB", job.MaxRequestBytes>>20)
}

// refuseUnread answers first, so that a client which listens as it sends can stop.
func refuseUnread(c echo.Context, err error) error {
	control := http.NewResponseController(c.Response().Writer)
	if c.Request().ProtoMajor == 1 && control.EnableFullDuplex() == nil {
		c.Response().Header().Set("Connection", "close")
		c.Error(err)
		_ = control.Flush() // fails only if the caller has gone
		discardBody(c.Request())
	}
	return err
}

// discardBody is for the many clients that read no reply until they have sent everything, and would see only a reset connection.
func discardBody(r *http.Request) {
	if r.ContentLength < 0 || r.ContentLength <= maxDiscard && r.Header.Get("Expect") == "" {
		_, _ = io.CopyN(io.Discard, r.Body, maxDiscard)
	}
}
