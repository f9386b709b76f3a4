package redisconn

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/retry"
)

const (
	startPause  = 250 * time.Millisecond
	remindEvery = time.Minute // that the node is still waiting
)

// A finalError is a reason not to start that waiting will not cure.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// isFinal tells a refusal from a server that is away or not ready.
func isFinal(err error) bool {
	_, final := errors.AsType[finalError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	failed, _ := errors.AsType[*net.OpError](err)
	handshakeRefused := failed != nil && failed.Op == "remote error"
	return final || untrusted || notTLS || handshakeRefused || !retryable(err)
}

// connectWhenReady tries to connect until that works, is refused, or ctx ends.
func (c *Client) connectWhenReady(ctx context.Context) error {
	var logged error
	var loggedAt time.Time
	return retry.Policy{First: startPause, Max: startPause}.Do(ctx, func() error {
		err := c.connect(ctx)
		if err == nil {
			if logged != nil {
				c.log.Info("reached Redis")
			}
			return nil
		}
		for _, sh := range c.shards {
			sh.conn.Load().close()
		}
		c.shards = nil
		switch {
		case redis.IsAuthError(err):
			return fmt.Errorf("wrong or missing credentials; the URL takes them as USER:PASSWORD@ or :PASSWORD@ before the host: %w", err)
		case redis.IsPermissionError(err):
			return fmt.Errorf("the Redis user needs the keys ~%s:*, the channels &%[1]s:* and the commands in docs/redis.md: %w", c.config.Namespace, err)
		case isFinal(err):
			return err
		case ctx.Err() == nil && time.Since(loggedAt) > remindEvery:
			c.log.Warn("waiting for Redis", "error", err)
			logged, loggedAt = err, time.Now()
		}
		return retry.Again(fmt.Errorf("cannot reach Redis: %w", cmp.Or(logged, err)))
	})
}

// connect connects each shard to its primary. Unless Config says how many there are, it asks the first.
func (c *Client) connect(ctx context.Context) error {
	if err := c.discovery.askAll(ctx); err != nil {
		return err
	}
	count := c.config.Shards
	for number := 0; number == 0 || number < count; number++ { // the first shard may set count
		if c.discovery.addressOf(number) == "" {
			return fmt.Errorf("no server of the cluster has slot %d", hashSlot(hashTags[number]))
		}
		sh := c.newShard(number, count)
		c.shards = append(c.shards, sh)
		err := sh.start(ctx)
		if err != nil && c.discovery.topology != single {
			return fmt.Errorf("primary %s: %w", sh.conn.Load().address, err)
		}
		if err != nil {
			return err
		}
		count = sh.count
	}
	return nil
}

// start checks that the shard's primary is fit to use, and that the node may do there all that it will need to.
func (sh *Shard) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	conn := sh.conn.Load()
	server, err := readInfo(ctx, conn)
	if err != nil {
		return err
	}
	if err := server.check(sh.client.discovery.topology); err != nil {
		return finalError{err}
	}
	if server["role"] == "slave" {
		return errors.New("it is still a replica")
	}
	if err := sh.learnCount(ctx, conn); err != nil {
		return err
	}
	// Scripts publish after they have written, which is too late to learn that they may not.
	if err := conn.client.Publish(ctx, sh.prefix+layout.ChannelWake, -1).Err(); err != nil {
		return err
	}
	if err := sh.refresh(ctx, conn, server); err != nil {
		return err
	}
	if err := sh.status.Load().incompatible; err != nil {
		return finalError{err}
	}
	if sh.replicasNeeded() == 0 {
		return nil
	}
	if err := conn.client.Wait(ctx, 0, time.Millisecond).Err(); err != nil {
		return fmt.Errorf("WAIT, which confirms changes, failed; allow it, or accept the risk with --replicas 0: %w", err)
	}
	return nil
}

// learnCount sets the number of shards, unless it is set: to the one recorded in Redis, or else to the default.
func (sh *Shard) learnCount(ctx context.Context, conn *connection) error {
	onCluster := sh.client.discovery.topology == cluster
	recorded, err := conn.client.HGet(ctx, sh.keys[0], "shards").Int()
	if _, moved := redis.IsMovedError(err); moved && !onCluster {
		return finalError{errPartOfCluster}
	}
	if err != nil && !errors.Is(err, redis.Nil) {
		return err
	}
	usual := 1
	if onCluster {
		usual = clusterShards
	}
	sh.count = cmp.Or(sh.count, recorded, usual)
	return nil
}
