package api

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
)

const (
	maxID   = 1<<53 - 1
	maxWait = time.Minute

	keyHeader = "Idempotency-Key"
)

// read hands a request's query and its body to their readers.
// Routes call it even if they take neither, so that nothing a caller sends is ignored.
// The query's reader does not run if there is no query, unless it has a bound tenant to fill in.
func read(c echo.Context, query, body func(input.Object)) error {
	r := c.Request()
	if r.URL.RawQuery != "" || boundTenant(c) != "" {
		if err := input.ReadQuery(r.URL.RawQuery, query); err != nil {
			return err
		}
	}
	data, err := readBody(r)
	if err != nil {
		return err
	}
	return input.Read(data, body)
}

// nothing is the reader of a query or a body that takes no fields.
func nothing(input.Object) {}

// pathNumber returns the job id or the lease number in the path.
func pathNumber(c echo.Context, param string) (int64, error) {
	n, err := strconv.ParseUint(c.Param(param), 10, 53)
	if err != nil {
		return 0, job.ErrNotFound.Problem("", "there is nothing at %.128q; job ids and lease numbers are whole numbers below 2^53", c.Request().URL.Path)
	}
	return int64(n), nil
}

// readAt is read for a route with a number in its path.
func readAt(c echo.Context, param string, query, body func(input.Object)) (int64, error) {
	n, err := pathNumber(c, param)
	if err != nil {
		return 0, err
	}
	return n, read(c, query, body)
}

// readNamed is read for a route with a name in its path. Echo routes by the escaped path only
// when the usual one would be ambiguous, and in that case alone leaves the name escaped.
func readNamed(c echo.Context, check func(string) error, query, body func(input.Object)) (string, error) {
	name := c.Param("name")
	if strings.Contains(name, "/") {
		return "", slashInName(c.Request())
	}
	if c.Request().URL.RawPath != "" {
		name, _ = url.PathUnescape(name) // the server has refused a path that does not unescape
	}
	if err := check(name); err != nil {
		return "", job.ErrInvalid.Problem("name", "%v", err)
	}
	return name, read(c, query, body)
}

func slashInName(r *http.Request) *job.Problem {
	return job.ErrNotFound.Problem("", "there is no route %.128q; write a / in a name as %%2F", r.URL.Path)
}

func readWait(v input.Value) time.Duration {
	wait := v.Duration()
	if wait > maxWait {
		v.Refuse("expected at most 60s, got %s", wait)
	}
	return wait
}

// headerKey returns the request's Idempotency-Key, or "" if it has none.
func headerKey(r *http.Request) (string, error) {
	values := r.Header[keyHeader]
	switch {
	case len(values) == 0:
		return "", nil
	case len(values) > 1:
		return "", job.ErrInvalid.Problem(keyHeader, "this header is given more than once")
	}
	key := values[0]
	// The IETF's draft of this header puts the key in quotes; most senders do not.
	if len(key) >= 2 && key[0] == '"' && strings.IndexByte(key[1:], '"') == len(key)-2 {
		key = key[1 : len(key)-1]
	}
	if err := job.CheckKey(key); err != nil {
		return "", job.ErrInvalid.Problem(keyHeader, "%v", err)
	}
	return key, nil
}

// traceparent returns that header. W3C Trace Context has a malformed one dropped, not refused.
func traceparent(r *http.Request) string {
	const size = len("00-") + 32 + len("-") + 16 + len("-00")
	header := r.Header.Get("Traceparent")
	if len(header) != size || header[2] != '-' || header[35] != '-' || header[52] != '-' ||
		strings.Count(header, "-") != 3 || strings.Trim(header, "0123456789abcdef-") != "" {
		return ""
	}
	return header
}

func trimSlash(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if u := c.Request().URL; len(u.Path) > 1 && strings.HasSuffix(u.EscapedPath(), "/") && !strings.HasPrefix(u.Path, pagesPath) {
			u.Path, u.RawPath = strings.TrimSuffix(u.Path, "/"), strings.TrimSuffix(u.RawPath, "/")
		}
		return next(c)
	}
}
