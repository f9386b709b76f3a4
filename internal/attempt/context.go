package attempt

import "context"

// handlerContext lets a step find its attempt. It does what context.WithValue does, but as a field
// of the Attempt it needs no allocation.
type handlerContext struct {
	context.Context
	attempt *Attempt
}

type attemptKey struct{}

func (c *handlerContext) Value(key any) any {
	if key == (attemptKey{}) {
		return c.attempt
	}
	return c.Context.Value(key)
}
