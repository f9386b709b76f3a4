package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

func jobPath(id int64) string { return "/v1/jobs/" + strconv.FormatInt(id, 10) }

// Get returns a job.
func (c *Client) Get(ctx context.Context, id int64) (job.Job, error) {
	return fetch[job.Job](ctx, c, call{method: http.MethodGet, path: jobPath(id)})
}

// Wait returns a job once it has finished, in whichever state, however long that takes.
func (c *Client) Wait(ctx context.Context, id int64) (job.Job, error) {
	const poll = 25 * time.Second // under the idle timeout of common proxies
	for {
		j, err := fetch[job.Job](ctx, c, call{method: http.MethodGet, path: jobPath(id) + "?wait=" + poll.String(), wait: poll})
		if err != nil || j.State.Finished() {
			return j, err
		}
		select {
		case <-time.After(firstPause): // a node that is stopping answers at once
		case <-ctx.Done():
			return job.Job{}, ctx.Err()
		}
	}
}

// Edit changes a waiting or dead job and returns it. It takes job.At, job.Delay,
// a priority, job.Queue, job.Payload and job.MaxAttempts; any other option is refused.
func (c *Client) Edit(ctx context.Context, id int64, changes ...job.Option) (job.Job, error) {
	body, err := job.Spec{}.With(changes...).MarshalJSON()
	if err != nil {
		return job.Job{}, err
	}
	return fetch[job.Job](ctx, c, call{method: http.MethodPatch, path: jobPath(id), body: body})
}

// CancelOption is a setting of Cancel and CancelKey.
type CancelOption struct{ force bool }

// Force cancels a running job too: its lease is void, and it is not retried.
func Force() CancelOption { return CancelOption{force: true} }

// Cancel cancels a waiting or dead job. One that was cancelled already is no error.
func (c *Client) Cancel(ctx context.Context, id int64, opts ...CancelOption) error {
	return c.cancel(ctx, jobPath(id), url.Values{}, opts)
}

// CancelKey cancels the job that a key made in a tenant, which may be job.Default.
func (c *Client) CancelKey(ctx context.Context, tenant, key string, opts ...CancelOption) error {
	return c.cancel(ctx, "/v1/jobs", url.Values{"tenant": {tenant}, "key": {key}}, opts)
}

func (c *Client) cancel(ctx context.Context, path string, query url.Values, opts []CancelOption) error {
	for _, opt := range opts {
		query.Set("force", strconv.FormatBool(opt.force))
	}
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	return c.do(ctx, call{method: http.MethodDelete, path: path}, nil)
}

// Replay makes a dead, cancelled or expired job wait again, due now, and returns it.
// It is sent only once, because a repeat could replay a job that has just died anew.
func (c *Client) Replay(ctx context.Context, id int64) (job.Job, error) {
	return fetch[job.Job](ctx, c, call{method: http.MethodPost, path: jobPath(id) + "/replay", once: true})
}
