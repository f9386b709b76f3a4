package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/ninesharp/ninesharp/api/job"
)

// History returns the throughput and lateness of all nodes together, and the kinds that are failing.
func (c *Client) History(ctx context.Context, span job.Span) (job.History, error) {
	return fetch[job.History](ctx, c, call{method: http.MethodGet, path: "/v1/history?span=" + url.QueryEscape(string(span))})
}
