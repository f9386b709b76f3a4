package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/plainjson"
)

const (
	// patience is how long a try may take beyond its wait, so that a silent link counts as a broken one.
	patience = 30 * time.Second

	firstPause = 25 * time.Millisecond
	maxPause   = time.Second
)

// call is one request, however often it is sent.
type call struct {
	method, path string
	body         []byte
	key          string        // the Idempotency-Key
	wait         time.Duration // how long the node may hold it
	once         bool          // never repeat it
}

// newKey returns 120 random bits in 20 characters. Keys are kept with their jobs, so length costs memory.
func newKey() string {
	var random [15]byte
	_, _ = rand.Read(random[:]) // never fails
	return base64.RawURLEncoding.EncodeToString(random[:])
}

func fetch[T any](ctx context.Context, c *Client, request call) (T, error) {
	var reply T
	err := c.do(ctx, request, &reply)
	return reply, err
}

// do sends a request until it is answered for good, and decodes any reply into out.
func (c *Client) do(ctx context.Context, request call, out any) error {
	var giveUp time.Time
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		retryAfter, err := c.try(ctx, request, out)
		if err == nil || request.once || !passing(err) {
			return err
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(c.retryFor)
		}
		sleep := retryAfter + pause/2 + mathrand.N(pause/2)
		if time.Until(giveUp) < sleep {
			return err
		}
		select {
		case <-time.After(sleep):
		case <-ctx.Done():
			return fmt.Errorf("%w, after %w", ctx.Err(), err)
		}
	}
}

// passing reports whether a later try may fare better.
func passing(err error) bool {
	return errors.Is(err, job.ErrUnavailable) || errors.Is(err, job.ErrStoreFull) || errors.Is(err, job.ErrTenantFull)
}

func (c *Client) try(ctx context.Context, request call, out any) (retryAfter time.Duration, err error) {
	bounded, cancel := context.WithTimeout(ctx, request.wait+patience)
	defer cancel()
	r, err := http.NewRequestWithContext(bounded, request.method, c.base+request.path, bytes.NewReader(request.body))
	if err != nil {
		return 0, err
	}
	if request.body != nil {
		r.Header.Set("Content-Type", "application/json")
	}
	if request.key != "" {
		r.Header.Set("Idempotency-Key", request.key)
	}
	if c.token != "" {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}

	response, err := c.http.Do(r)
	if err != nil {
		return 0, unreachable(ctx, err)
	}
	defer response.Body.Close()
	body := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), 1<<20)+bytes.MinRead))
	if _, err := body.ReadFrom(response.Body); err != nil {
		return 0, unreachable(ctx, err)
	}
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		return time.Duration(seconds) * time.Second, refusal(response.StatusCode, body.Bytes())
	case out == nil || response.StatusCode == http.StatusNoContent:
		return 0, nil
	}
	if err := json.Unmarshal(body.Bytes(), out); err != nil {
		return 0, fmt.Errorf("the reply is not a ninesharp node's: %w", err)
	}
	return 0, nil
}

func unreachable(ctx context.Context, err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case untrusted, errors.Is(err, http.ErrSchemeMismatch):
		return err
	}
	return fmt.Errorf("%w: %w", job.ErrUnavailable, err)
}

// refusal returns the node's problem, or makes one for what a proxy answered in its place.
func refusal(status int, body []byte) *job.Problem {
	var p job.Problem
	if json.Unmarshal(body, &p) == nil && p.Code != "" && p.Status == status {
		return &p
	}
	p = job.Problem{Status: status, Title: http.StatusText(status)}
	p.Detail = fmt.Sprintf("got %d %s from something other than a ninesharp node", status, p.Title)
	switch status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		p.Code = job.ErrUnavailable
	case http.StatusRequestEntityTooLarge:
		p.Code = job.ErrTooLarge
	}
	return &p
}

func encode(v any) ([]byte, error) {
	body, err := plainjson.Marshal(v)
	if err != nil {
		return nil, job.ErrInvalid.Problem("", "%v", err)
	}
	return body, nil
}
