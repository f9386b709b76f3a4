package client

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// Check compares every index and count in Redis with the jobs, and with repair puts right what it can. It is safe while
// the store is in use, takes minutes for millions of jobs, and is not retried. It needs an admin's token.
func (c *Client) Check(ctx context.Context, repair bool) (job.CheckReport, error) {
	path := "/v1/check?repair=" + strconv.FormatBool(repair)
	return fetch[job.CheckReport](ctx, c, call{method: http.MethodPost, path: path, wait: 24 * time.Hour, noRetry: true})
}
