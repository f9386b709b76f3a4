package api

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/auth"
	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/internal/store/tokens"
)

func readToken(o input.Object) job.Token {
	return job.Token{
		Name: o.Need("name").Name(), Tenant: o.Get("tenant").Tenant(),
		Role: input.Enum(o.Need("role"), job.RoleProducer, job.RoleWorker, job.RoleViewer, job.RoleAdmin),
	}
}

func (s *server) createToken(c echo.Context) error {
	var token job.Token
	if err := read(c, nothing, func(o input.Object) { token = readToken(o) }); err != nil {
		return err
	}
	secret, hash := auth.NewSecret()
	stored, err := tokens.New(s.store).Put(c.Request().Context(), tokens.Token{Token: token, Hash: hash})
	if err != nil {
		return err
	}
	stored.Secret = secret
	c.Response().Header().Set("Cache-Control", "no-store")
	return reply(c, http.StatusCreated, stored.Token)
}

func (s *server) listTokens(c echo.Context) error {
	var p page
	if err := read(c, p.read, nothing); err != nil {
		return err
	}
	stored, err := tokens.New(s.store).List(c.Request().Context())
	var tokens []job.Token
	for _, t := range stored {
		if t.Name > p.after {
			tokens = append(tokens, t.Token)
		}
	}
	return answer(c, pageOf(p, "tokens", tokens, func(t job.Token) string { return t.Name }), err)
}

func (s *server) revokeToken(c echo.Context) error {
	name, err := readNamed(c, job.CheckName, nothing, nothing)
	if err != nil {
		return err
	}
	count, err := s.revoke(c.Request().Context(), func(t job.Token) bool { return t.Name == name })
	if err != nil {
		return err
	}
	if count == 0 {
		return job.ErrNotFound.Problem("", "there is no token called %q", name)
	}
	return c.NoContent(http.StatusNoContent)
}

// revoke holds on this node by the time it returns, and on the others from their next reading.
func (s *server) revoke(ctx context.Context, match func(job.Token) bool) (int, error) {
	count, err := tokens.New(s.store).Revoke(ctx, match)
	if count > 0 && s.keyring != nil {
		_ = s.keyring.Refresh(ctx) // if it fails, the copy is too old to be trusted
	}
	return count, err
}

func whoami(c echo.Context) error {
	return answer(c, bearerOf(c.Request().Context()).Token, read(c, nothing, nothing))
}
