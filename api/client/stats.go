package client

import (
	"context"
	"net/http"

	"github.com/ninesharp/ninesharp/api/job"
)

// Causes returns the largest groups of dead jobs, largest first: up to limit, or with 0 up to 100.
func (c *Client) Causes(ctx context.Context, limit int) ([]job.Cause, error) {
	page, err := fetchPage[job.Cause](ctx, c, "causes", nil, "", limit)
	return page.Items, err
}

// Explain returns why a waiting job has not started. A job in any other state has no reasons.
func (c *Client) Explain(ctx context.Context, id int64) ([]job.Reason, error) {
	reply, err := fetch[struct{ Reasons []job.Reason }](ctx, c, call{method: http.MethodGet, path: jobPath(id) + "/reasons"})
	return reply.Reasons, err
}

// Forecast returns what falls due in the next 24 hours.
func (c *Client) Forecast(ctx context.Context) (job.Forecast, error) {
	return fetch[job.Forecast](ctx, c, call{method: http.MethodGet, path: "/v1/forecast"})
}
