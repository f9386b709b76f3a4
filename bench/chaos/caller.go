package chaos

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/bench/chaos/internal/checker"
)

// tryTimeout is shorter than many faults, so that a repeat often overtakes its original.
const tryTimeout = 3 * time.Second

// caller talks to one node until a request fails, and then to the next. It is for one goroutine; fork it for another.
type caller struct {
	nodes   []*client.Client
	current int
}

// newCaller turns off the clients' own retries, so that every try gets into the history.
func newCaller(addresses []string) (*caller, error) {
	var c caller
	for _, address := range addresses {
		node, err := client.New(address, client.RetryFor(0))
		if err != nil {
			return nil, err
		}
		c.nodes = append(c.nodes, node)
	}
	return c.fork(), nil
}

// fork returns a caller that starts at a random node.
func (c *caller) fork() *caller { return &caller{nodes: c.nodes, current: rand.N(len(c.nodes))} }

func (c *caller) nextNode() { c.current = (c.current + 1) % len(c.nodes) }

// repeat makes a request until it returns nil. The timeout grows each time it is reached, in case the machine is slow.
func (c *caller) repeat(ctx context.Context, what string, request func(context.Context, *client.Client) error) error {
	timeout := tryTimeout
	return await(ctx, what, func() error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		err := request(ctx, c.nodes[c.current])
		if err != nil {
			c.nextNode()
		}
		if ctx.Err() != nil {
			timeout += time.Second
		}
		return err
	})
}

// classify describes a request that has just returned err. If its outcome is unknown, it also returns err.
func classify(sent checker.Millis, err error) (checker.Call, error) {
	call := checker.Call{Sent: sent, Answered: checker.Now()}
	switch {
	case err == nil:
		call.Answer = checker.Accepted
	case errors.Is(err, job.ErrKeyConflict), errors.Is(err, job.ErrLeaseLost), errors.Is(err, job.ErrWrongState), errors.Is(err, job.ErrNotFound):
		call.Answer = checker.Refused
	default:
		call.Answer = checker.Unknown
		return call, err
	}
	return call, nil
}
