package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/budget"
)

const (
	// smallBody is how much of a body is not charged to the budget.
	smallBody = 64 << 10

	// A body must arrive within bodyGrace, plus a second for each minBodyRate bytes received.
	bodyGrace   = 10 * time.Second
	minBodyRate = 128 << 10

	maxDiscard   = 4 * job.MaxRequestBytes
	maxFormBytes = 1 << 20
)

// limitBody is the middleware that bounds how long a body may take, and the memory that all bodies use together.
func (s *server) limitBody(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		size := r.ContentLength
		if size == 0 {
			return next(c)
		}
		// net/http looks at the type of its own request's body after the handler, so the body is wrapped in a copy.
		r = r.WithContext(r.Context())
		c.SetRequest(r)
		body := &minRateBody{
			ReadCloser: r.Body,
			control:    http.NewResponseController(c.Response().Writer),
			deadline:   time.Now().Add(bodyGrace),
		}
		r.Body = body
		if size > 0 && size <= smallBody {
			return next(c)
		}
		if size > job.MaxRequestBytes {
			return refuseUnread(c, tooLarge())
		}
		charged := &chargedBody{minRateBody: body, ctx: r.Context(), claim: s.bodyMemory.Claim(callerOf(c)), allowed: smallBody}
		defer charged.claim.Release()
		r.Body = charged
		err := next(c)
		r.Body = body
		if charged.refusal != nil {
			charged.claim.Release()
			return refuseUnread(c, charged.refusal)
		}
		return err
	}
}

// chargedBody charges a body's bytes as they arrive.
type chargedBody struct {
	*minRateBody
	ctx     context.Context
	claim   *budget.Claim
	allowed int // bytes that may still be read without a further charge
	refusal error
}

func (b *chargedBody) Read(p []byte) (int, error) {
	if b.allowed == 0 {
		began := time.Now()
		if b.refusal = b.claim.Take(b.ctx, smallBody); b.refusal != nil {
			return 0, b.refusal
		}
		b.allowed = smallBody
		b.deadline = b.deadline.Add(time.Since(began)) // that wait is not the sender's fault
	}
	n, err := b.minRateBody.Read(p[:min(len(p), b.allowed)])
	b.allowed -= n
	return n, err
}

// minRateBody fails once its sender is slower than minBodyRate.
type minRateBody struct {
	io.ReadCloser
	control  *http.ResponseController
	deadline time.Time
	err      error
}

func (b *minRateBody) Read(p []byte) (n int, err error) {
	if b.err != nil { // a deadline set after the end would cancel the request
		return 0, b.err
	}
	_ = b.control.SetReadDeadline(b.deadline) // a caller in this process has no connection
	n, b.err = b.ReadCloser.Read(p)
	b.deadline = b.deadline.Add(time.Duration(n) * time.Second / minBodyRate)
	return n, b.err
}

func readBody(r *http.Request) ([]byte, error) {
	if r.ContentLength > job.MaxRequestBytes {
		discardBody(r)
		return nil, tooLarge()
	}
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 4*smallBody)+bytes.MinRead))
	_, err := body.ReadFrom(io.LimitReader(r.Body, job.MaxRequestBytes+1))
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		slow := job.ErrUnavailable.Problem("", "the body came too slowly: %d bytes so far, where %d KiB a second is expected", body.Len(), minBodyRate>>10)
		slow.Status = http.StatusRequestTimeout
		return nil, slow
	case err != nil:
		return nil, job.ErrInvalid.Problem("", "the body broke off after %d bytes", body.Len())
	case body.Len() > job.MaxRequestBytes:
		discardBody(r)
		return nil, tooLarge()
	}
	return body.Bytes(), nil
}

func tooLarge() error {
	return job.ErrTooLarge.Problem("", "expected a request of at most %d MiB", job.MaxRequestBytes>>20)
}

// refuseUnread sends an error before it discards the body, so that a client which reads as it sends can stop.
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

// discardBody reads and drops a refused body. Many clients read no reply until they have sent everything,
// and would otherwise see only a reset connection.
func discardBody(r *http.Request) {
	body := r.Body
	if charged, ok := body.(*chargedBody); ok {
		body = charged.minRateBody // what is dropped takes no memory
	}
	unknownLength := r.ContentLength < 0
	isBeingSent := r.Header.Get("Expect") == "" // otherwise the client waits for a 100 Continue
	if unknownLength || (isBeingSent && r.ContentLength <= maxDiscard) {
		_, _ = io.CopyN(io.Discard, body, maxDiscard)
	}
}
