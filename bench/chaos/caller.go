package chaos

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/bench/chaos/checker"
)

// tryTimeout is shorter than many faults, so that a repeat often overtakes its original.
const tryTimeout = 3 * time.Second

// caller talks to one node until a request fails, and then to the next. It is for one goroutine; copy it for another.
type caller struct {
	nodes []*client.Client
	at    int
}

// newCaller leaves repeats to the caller, so that the history has every try.
func newCaller(addresses []string) (c caller, err error) {
	c.nodes = make([]*client.Client, len(addresses))
	for i, address := range addresses {
		if c.nodes[i], err = client.New(address, client.RetryFor(0)); err != nil {
			return caller{}, err
		}
	}
	return c.fork(), nil
}

// fork returns a caller that starts at any node.
func (c caller) fork() caller { return caller{c.nodes, rand.N(len(c.nodes))} }

// insist repeats a request until it returns nil. Each try that times out gives the next longer, for the sake of a slow machine.
func (c *caller) insist(ctx context.Context, what string, request func(context.Context, *client.Client) error) error {
	limit := tryTimeout
	return await(ctx, what, func() error {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		err := request(ctx, c.nodes[c.at%len(c.nodes)])
		if err != nil {
			c.at++
		}
		if ctx.Err() != nil {
			limit += time.Second
		}
		return err
	})
}

// answered describes a request that has just ended in err. It returns err too, unless the answer is final.
func answered(sent checker.Millis, err error) (checker.Call, error) {
	call := checker.Call{Sent: sent, Answered: checker.Now(), Answer: checker.Accepted}
	switch {
	case errors.Is(err, job.ErrKeyConflict), errors.Is(err, job.ErrLeaseLost), errors.Is(err, job.ErrWrongState), errors.Is(err, job.ErrNotFound):
		call.Answer = checker.Refused
	case err != nil:
		call.Answer = checker.Unknown
		return call, err
	}
	return call, nil
}
