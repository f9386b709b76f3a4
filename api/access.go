package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/auth"
	"github.com/ninesharp/ninesharp/internal/input"
)

// audience is who may use a route. Admins always may.
type audience uint8

const (
	producers audience = 1 << iota
	workers
	viewers
	anyone      // with no token
	linkable    // a page, which a person may reach by a link from another site
	evenIfStale // a token's last known standing will do, since the route matters most while Redis is away

	adminsOnly audience = 0
	everyRole           = producers | workers | viewers
)

func (a audience) has(flags audience) bool { return a&flags != 0 }

func (a audience) admits(role job.Role) bool {
	switch role {
	case job.RoleProducer:
		return a.has(producers)
	case job.RoleWorker:
		return a.has(workers)
	case job.RoleViewer:
		return a.has(viewers)
	default:
		return role == job.RoleAdmin
	}
}

// admit runs after routing and before any of the body is read.
func (s *server) admit(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		who, routed := s.audiences[[2]string{c.Request().Method, c.Path()}]
		if !routed {
			who = everyRole // may hear that there is no such route
		}
		var err error
		switch {
		case s.keyring == nil:
			err = s.guard(c.Request(), who)
		case !who.has(anyone):
			err = s.authorize(c, who)
		}
		if err == nil {
			return next(c)
		}
		if c.Request().ContentLength != 0 && c.Request().ProtoMajor == 1 {
			c.Response().Header().Set("Connection", "close") // or net/http would wait for the body before it answered
		}
		return err
	}
}

func (s *server) authorize(c echo.Context, who audience) error {
	r := c.Request()
	bearer, err := s.authenticate(r, who)
	if err != nil {
		return err
	}
	if !who.admits(bearer.Role) {
		return job.ErrForbidden.Problem("", "the token %q has the role %s, which may not %.16s %.128q", bearer.Name, bearer.Role, r.Method, r.URL.Path)
	}
	c.SetRequest(r.WithContext(context.WithValue(r.Context(), bearerKey{}, bearer)))
	if bearer.Tenant != "" && c.Param("id") != "" {
		return s.checkOwner(c, bearer.Tenant)
	}
	return nil
}

func (s *server) authenticate(r *http.Request, who audience) (*auth.Principal, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if secret = strings.TrimSpace(secret); !strings.EqualFold(scheme, "Bearer") || secret == "" {
		return nil, job.ErrUnauthorized.Problem("", `this node needs a token; send the header "Authorization: Bearer TOKEN"`)
	}
	if who.has(evenIfStale) {
		if bearer := s.keyring.Cached(secret); bearer != nil {
			return bearer, nil
		}
	}
	return s.keyring.Check(r.Context(), secret)
}

// checkOwner answers for another tenant's job just as for one that does not exist.
func (s *server) checkOwner(c echo.Context, tenant string) error {
	id, err := pathNumber(c, "id")
	if err != nil {
		return err
	}
	j, err := s.store.Get(c.Request().Context(), id)
	if errors.Is(err, job.ErrNotFound) || err == nil && j.Tenant != tenant {
		return job.ErrNotFound.Problem("", "there is no job %d", id)
	}
	return err
}

type bearerKey struct{}

// bearerOf returns who makes a request. On a node without a token, that is a nameless admin.
func bearerOf(ctx context.Context) auth.Principal {
	if bearer, known := ctx.Value(bearerKey{}).(*auth.Principal); known {
		return *bearer
	}
	return auth.Principal{Token: job.Token{Role: job.RoleAdmin}}
}

// boundTenant returns the only tenant that a request may touch, or "" if it may touch any.
func boundTenant(c echo.Context) string { return bearerOf(c.Request().Context()).Tenant }

// readTenant reads the tenant of a query or a body: "" if none is given, but always its own for a bound producer.
func readTenant(c echo.Context, o input.Object) string {
	return o.Get("tenant").TenantWithin(boundTenant(c))
}
