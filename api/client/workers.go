package client

import (
	"context"
	"iter"

	"github.com/ninesharp/ninesharp/api/job"
)

// Workers lists the workers seen in the last minute, by name.
func (c *Client) Workers(ctx context.Context) iter.Seq2[job.WorkerStatus, error] {
	return list[job.WorkerStatus](ctx, c, "workers", nil)
}
