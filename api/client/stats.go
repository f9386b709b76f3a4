package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/ninesharp/ninesharp/api/job"
)

// Causes returns the largest groups of dead jobs, largest first: up to limit, or with 0 up to 100.
func (c *Client) Causes(ctx context.Context, limit int) ([]job.Cause, error) {
	page, err := fetchPage[job.Cause](ctx, c, "causes", nil, "", limit)
	return page.Items, err
}

// Forecast returns what falls due in the next 24 hours.
func (c *Client) Forecast(ctx context.Context) (job.Forecast, error) {
	return fetch[job.Forecast](ctx, c, call{method: http.MethodGet, path: "/v1/forecast"})
}

// History returns the throughput and lateness of all nodes together, and the kinds that are failing.
func (c *Client) History(ctx context.Context, span job.Span) (job.History, error) {
	return fetch[job.History](ctx, c, call{method: http.MethodGet, path: "/v1/history?span=" + url.QueryEscape(string(span))})
}

// Stats returns the counts of jobs by state.
func (c *Client) Stats(ctx context.Context) (job.Stats, error) {
	return fetch[job.Stats](ctx, c, call{method: http.MethodGet, path: "/v1/stats"})
}
