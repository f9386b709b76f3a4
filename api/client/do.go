package client

import "context"

// Request is a raw request to the HTTP API.
type Request struct {
	// Path starts with /v1/ and may have a query. Names in it are already escaped.
	Method, Path string
	Body         []byte
	// Key, if set, is sent as the Idempotency-Key.
	Key string
	// Repeat says that the request is harmless to send twice, so it may be retried as other calls are.
	Repeat bool
}

// Do sends JSON that is already encoded, such as a user's file, and decodes any answer into reply, which may be nil.
func (c *Client) Do(ctx context.Context, r Request, reply any) error {
	return c.do(ctx, call{method: r.Method, path: r.Path, body: r.Body, key: r.Key, noRetry: !r.Repeat}, reply)
}
