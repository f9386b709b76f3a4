package redisconn

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// askSentinel sends two commands, since the description of a master keeps the old address until a failover is complete.
func (d *discovery) askSentinel(ctx context.Context, s *seed) (answer primaries, err error) {
	described := redis.NewMapStringStringCmd(ctx, "sentinel", "master", d.master)
	current := redis.NewStringSliceCmd(ctx, "sentinel", "get-master-addr-by-name", d.master)
	pipe := s.client.Pipeline()
	_ = pipe.BatchProcess(ctx, described, current) // it only queues them
	if _, err := pipe.Exec(ctx); err != nil {
		return answer, d.explainSentinel(err)
	}
	master, address := described.Val(), current.Val()
	if len(address) != 2 {
		return answer, fmt.Errorf("no address for %q", d.master)
	}
	p := primary{address: net.JoinHostPort(address[0], address[1]), epoch: parseInt(master["config-epoch"])}
	stillTheOldOne := p.address == net.JoinHostPort(master["ip"], master["port"])
	p.failingOver = stillTheOldOne && strings.Contains(master["flags"], "failover_in_progress")
	for i := range answer {
		answer[i] = p
	}
	return answer, nil
}

func (d *discovery) explainSentinel(err error) error {
	switch text := err.Error(); {
	case strings.Contains(text, "No such master"):
		return fmt.Errorf("it watches no primary called %q; SENTINEL MASTERS lists the names: %w", d.master, err)
	case strings.Contains(text, "unknown command"):
		return fmt.Errorf("it is not a sentinel; give the sentinels' ports, usually 26379: %w", err)
	case redis.IsAuthError(err):
		return fmt.Errorf("give the sentinels' own password as ?sentinel_password=, and any user as &sentinel_username=: %w", err)
	}
	return err
}

// verifyPrimary fails if the sentinels are replacing the primary at address, or have done so. Until they
// have told the other replicas, those go on confirming writes that the promoted one will never have.
func (d *discovery) verifyPrimary(ctx context.Context, address string) error {
	seeds := d.currentSeeds()
	needed := max(1, (len(seeds)+1)/2)
	d.mu.Lock()
	seeds = slices.DeleteFunc(seeds, func(s *seed) bool { return s.silent }) // follow notices their return
	d.mu.Unlock()

	replies := make(chan primary, len(seeds))
	for _, s := range seeds {
		go func() {
			p, _ := d.ask(ctx, s) // a failure leaves the address empty
			replies <- p
		}()
	}
	var answers []primary
	for range seeds {
		if p := <-replies; p.address != "" {
			answers = append(answers, p)
		}
	}
	if len(answers) < needed {
		return errors.New("a replica and most of the sentinels are out of reach")
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	newest := d.primaries[0]
	failingOver := slices.ContainsFunc(answers, func(p primary) bool { return p.failingOver && p.epoch >= newest.epoch })
	if failingOver || newest.address != address {
		return errors.New("the sentinels are replacing the primary")
	}
	return nil
}
