package api

import (
	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/budget"
)

// The bytes that requests may hold together: of bodies beyond their first smallBody, and of what they have read from Redis.
const (
	bodyBudget  = 4 * job.MaxRequestBytes
	replyBudget = 16 << 20
)

// callerOf names who a request's memory is counted against: its token's tenant, or else its token.
func callerOf(c echo.Context) string {
	principal := principalOf(c.Request().Context())
	if principal.Tenant != "" {
		return "tenant " + principal.Tenant
	}
	return principal.Name
}

// withReplyBudget wraps a handler whose reply may be far larger than its request.
func (s *server) withReplyBudget(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		claim := s.replyMemory.Claim(callerOf(c))
		defer claim.Release()
		c.SetRequest(c.Request().WithContext(budget.With(c.Request().Context(), claim)))
		return next(c)
	}
}
