package client

import (
	"context"
	"net/http"

	"github.com/ninesharp/ninesharp/api/job"
)

// Healthy asks, once, whether the node's process is alive.
func (c *Client) Healthy(ctx context.Context) error {
	return c.do(ctx, call{method: http.MethodGet, path: "/healthz", noRetry: true}, nil)
}

// Ready asks, once, whether the node can reach Redis and is not stopping.
func (c *Client) Ready(ctx context.Context) error {
	return c.do(ctx, call{method: http.MethodGet, path: "/readyz", noRetry: true}, nil)
}

// Diagnose returns the alarms and warnings of the node that answers.
func (c *Client) Diagnose(ctx context.Context) (job.Health, error) {
	return fetch[job.Health](ctx, c, call{method: http.MethodGet, path: "/v1/health"})
}
