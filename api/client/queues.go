package client

import (
	"context"

	"github.com/ninesharp/ninesharp/api/job"
)

// QueuePage returns one page of Queues. With a limit of job.MaxBatch, the first holds them all.
func (c *Client) QueuePage(ctx context.Context, cursor string, limit int) (Page[job.QueueStatus], error) {
	return fetchPage[job.QueueStatus](ctx, c, "queues", nil, cursor, limit)
}
