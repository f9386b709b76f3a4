package client

import (
	"context"
	"iter"
	"net/http"

	"github.com/ninesharp/ninesharp/api/job"
)

const tenantDefaultsPath = "/v1/tenant-defaults"

// Tenants lists the tenants that have a job or a setting, by name.
func (c *Client) Tenants(ctx context.Context) iter.Seq2[job.TenantStatus, error] {
	return list[job.TenantStatus](ctx, c, "tenants", nil)
}

// Tenant returns a tenant, which need not have been used before.
func (c *Client) Tenant(ctx context.Context, name string) (job.TenantStatus, error) {
	return named[job.TenantStatus](ctx, c, http.MethodGet, "tenants", name, nil)
}

// ChangeTenant changes a tenant's settings and returns it. A pause holds from when it returns.
func (c *Client) ChangeTenant(ctx context.Context, name string, change job.TenantChange) (job.TenantStatus, error) {
	return named[job.TenantStatus](ctx, c, http.MethodPatch, "tenants", name, change)
}

// DeleteTenant erases a tenant's settings, schedules and jobs, in any state. A large one is erased
// in the background, and none of its jobs starts meanwhile.
func (c *Client) DeleteTenant(ctx context.Context, name string) error {
	if err := job.CheckName(name); err != nil {
		return job.ErrInvalid.Problem("name", "%v", err)
	}
	return c.do(ctx, call{method: http.MethodDelete, path: namedPath("tenants", name)}, nil)
}

// TenantDefaults returns the settings of a tenant that has none of its own.
func (c *Client) TenantDefaults(ctx context.Context) (job.TenantSettings, error) {
	return exchange[job.TenantSettings](ctx, c, http.MethodGet, tenantDefaultsPath, nil)
}

// ChangeTenantDefaults changes the defaults and returns them.
func (c *Client) ChangeTenantDefaults(ctx context.Context, change job.TenantChange) (job.TenantSettings, error) {
	return exchange[job.TenantSettings](ctx, c, http.MethodPatch, tenantDefaultsPath, change)
}

// Queues lists the queues that have a job, a setting or a worker with a free slot, by name.
func (c *Client) Queues(ctx context.Context) iter.Seq2[job.QueueStatus, error] {
	return list[job.QueueStatus](ctx, c, "queues", nil)
}

// Queue returns a queue, which need not have been used before.
func (c *Client) Queue(ctx context.Context, name string) (job.QueueStatus, error) {
	return named[job.QueueStatus](ctx, c, http.MethodGet, "queues", name, nil)
}

// ChangeQueue changes a queue's settings and returns it. A pause holds from when it returns.
func (c *Client) ChangeQueue(ctx context.Context, name string, change job.QueueChange) (job.QueueStatus, error) {
	return named[job.QueueStatus](ctx, c, http.MethodPatch, "queues", name, change)
}

// Workers lists the workers seen in the last minute, by name.
func (c *Client) Workers(ctx context.Context) iter.Seq2[job.WorkerStatus, error] {
	return list[job.WorkerStatus](ctx, c, "workers", nil)
}

// named is exchange for one item of a collection. With no name, the path would be the collection's own.
func named[T any](ctx context.Context, c *Client, method, collection, name string, body any) (T, error) {
	if err := job.CheckName(name); err != nil {
		return *new(T), job.ErrInvalid.Problem("name", "%v", err)
	}
	return exchange[T](ctx, c, method, namedPath(collection, name), body)
}

// exchange sends a request that is safe to repeat, with body as JSON unless it is nil.
func exchange[T any](ctx context.Context, c *Client, method, path string, body any) (reply T, err error) {
	request := call{method: method, path: path}
	if body != nil {
		if request.body, err = encode(body); err != nil {
			return reply, err
		}
	}
	return fetch[T](ctx, c, request)
}
