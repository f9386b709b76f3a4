package chaos

import (
	"context"
	"errors"
	"time"

	"github.com/ninesharp/ninesharp/bench/chaos/checker"
)

// failoverKind does something to the primary that makes the sentinels replace it.
type failoverKind func(ctx context.Context, g *redisGroup, record *checker.Fault) harm

// failoverKinds come in this order, so that the shortest run has the one that only WAIT can survive.
func failoverKinds() []failoverKind {
	return []failoverKind{
		isolate,
		func(_ context.Context, g *redisGroup, _ *checker.Fault) harm { return kill(g.primary.process) },
		func(_ context.Context, g *redisGroup, _ *checker.Fault) harm { return freeze(g.primary.process) },
		handOver,
		func(_ context.Context, g *redisGroup, _ *checker.Fault) harm {
			return cut("cut the links of "+g.primary.name, g.primary.front)
		},
		pauseAndHandOver,
	}
}

// isolate cuts the primary off from its replicas and the sentinels, and leaves it to the nodes.
func isolate(ctx context.Context, g *redisGroup, record *checker.Fault) harm {
	old := g.primary
	// Whoever connected while the user was off never logs in again, so both changes drop connections.
	set := func(state string, drop ...any) error {
		return await(ctx, old.name+" to turn its peers "+state, func() error {
			return errors.Join(old.client.Do(ctx, "acl", "setuser", "peer", state).Err(), old.client.Do(ctx, drop...).Err())
		})
	}
	return harm{
		what: "isolate " + old.name,
		do: func() error {
			err := set("off", "client", "kill", "user", "peer")
			record.Isolated = checker.Now()
			return err
		},
		undo: func() error { return set("on", "client", "kill", "user", "default") },
	}
}

// handOver has a sentinel promote a replica while the primary is still at work.
func handOver(ctx context.Context, g *redisGroup, _ *checker.Fault) harm {
	return harm{
		what: "hand over from " + g.primary.name,
		do: func() error {
			return await(ctx, "a sentinel to begin a failover", func() error { return g.sentinels[0].client.Failover(ctx, masterName).Err() })
		},
		undo: func() error { return nil },
	}
}

// pauseAndHandOver is what the manual advises before maintenance: with writes paused, no replica gets ahead of the promoted one.
func pauseAndHandOver(ctx context.Context, g *redisGroup, record *checker.Fault) harm {
	plain := handOver(ctx, g, record)
	return harm{
		what: "pause and " + plain.what,
		do: func() error {
			if err := g.primary.client.Do(ctx, "client", "pause", 5000, "write").Err(); err != nil {
				return err
			}
			return plain.do()
		},
		undo: plain.undo,
	}
}

// awaitPromotion records the instants on either side of it.
func (g *redisGroup) awaitPromotion(ctx context.Context, record *checker.Fault) error {
	replicas := g.replicas()
	return awaitEvery(ctx, 10*time.Millisecond, "a replica to be promoted", func() error {
		asked := checker.Now()
		for _, replica := range replicas {
			info := replica.client.InfoMap(ctx, "replication")
			if info.Item("Replication", "role") == "master" {
				g.primary, record.Promoted = replica, checker.Now()
				return nil
			} else if info.Err() != nil {
				return info.Err()
			}
		}
		record.Replaceable = asked
		return errors.New("both are still replicas")
	})
}

// demote does what the sentinels would do ten seconds later. Until then the old primary is free to take writes.
func (g *redisGroup) demote(ctx context.Context, old *redisServer) error {
	outlast(ctx, 500*time.Millisecond)
	return await(ctx, old.name+" to become a replica", func() error {
		return old.client.Do(ctx, "replicaof", loopback, g.primary.front.port).Err()
	})
}
