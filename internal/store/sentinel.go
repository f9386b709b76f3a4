package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// askSentinel asks twice, since the description of a master keeps the old address until a failover is complete.
func (l *locator) askSentinel(ctx context.Context, g *guide) (said [slots]primary, err error) {
	described := redis.NewMapStringStringCmd(ctx, "sentinel", "master", l.master)
	current := redis.NewStringSliceCmd(ctx, "sentinel", "get-master-addr-by-name", l.master)
	pipe := g.client.Pipeline()
	_ = pipe.BatchProcess(ctx, described, current) // it only queues them
	if _, err := pipe.Exec(ctx); err != nil {
		return said, l.explainSentinel(err)
	}
	master, address := described.Val(), current.Val()
	if len(address) != 2 {
		return said, fmt.Errorf("no address for %q", l.master)
	}
	p := primary{address: net.JoinHostPort(address[0], address[1]), epoch: parseInt(master["config-epoch"], 0)}
	p.leaving = strings.Contains(master["flags"], "failover_in_progress") && p.address == net.JoinHostPort(master["ip"], master["port"])
	for i := range said {
		said[i] = p
	}
	return said, nil
}

func (l *locator) explainSentinel(err error) error {
	switch text := err.Error(); {
	case strings.Contains(text, "No such master"):
		return fmt.Errorf("it watches no primary called %q; SENTINEL MASTERS lists the names: %w", l.master, err)
	case strings.Contains(text, "unknown command"):
		return fmt.Errorf("it is not a sentinel; give the sentinels' ports, usually 26379: %w", err)
	case redis.IsAuthError(err):
		return fmt.Errorf("give the sentinels' own password as ?sentinel_password=, and any user as &sentinel_username=: %w", err)
	}
	return err
}

// vouchFor fails if the sentinels are replacing the primary at address, or have done so. Until they
// have told the other replicas, those go on confirming writes that the promoted one will never have.
func (l *locator) vouchFor(ctx context.Context, address string) error {
	guides := l.allGuides()
	needed := max(1, (len(guides)+1)/2)
	l.mu.Lock()
	guides = slices.DeleteFunc(guides, func(g *guide) bool { return g.silent }) // follow notices their return
	l.mu.Unlock()

	answers := make(chan primary, len(guides))
	for _, g := range guides {
		go func() {
			said, _ := l.ask(ctx, g) // a failure leaves the address empty
			answers <- said
		}()
	}
	var heard []primary
	for range guides {
		if said := <-answers; said.address != "" {
			heard = append(heard, said)
		}
	}
	if len(heard) < needed {
		return errors.New("a replica and most of the sentinels are out of reach")
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	newest := l.primaries[0]
	if newest.address != address || slices.ContainsFunc(heard, func(p primary) bool { return p.leaving && p.epoch >= newest.epoch }) {
		return errors.New("the sentinels are replacing the primary")
	}
	return nil
}
