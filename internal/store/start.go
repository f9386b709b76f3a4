package store

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	startPause  = 250 * time.Millisecond
	remindEvery = time.Minute // that the node is still waiting
)

// An unfitError is a reason not to start that waiting will not cure.
type unfitError struct{ error }

func (e unfitError) Unwrap() error { return e.error }

// isFinal tells a refusal from a server that is away or not ready.
func isFinal(err error) bool {
	_, unfit := errors.AsType[unfitError](err)
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	failed, _ := errors.AsType[*net.OpError](err)
	alerted := failed != nil && failed.Op == "remote error" // the server refused the handshake
	return unfit || distrusted || notTLS || alerted || !mayPass(err)
}

// await tries to start until that works, is refused, or ctx ends.
func (s *Store) await(ctx context.Context, shards int) error {
	var cause error
	var logged time.Time
	for {
		err := s.start(ctx, shards)
		if err == nil {
			if cause != nil {
				s.log.Info("reached Redis")
			}
			return nil
		}
		for _, sh := range s.shards {
			sh.link.Load().close()
		}
		s.shards = nil
		switch {
		case redis.IsAuthError(err):
			return fmt.Errorf("wrong or missing credentials; the URL takes them as USER:PASSWORD@ or :PASSWORD@ before the host: %w", err)
		case redis.IsPermissionError(err):
			return fmt.Errorf("the Redis user needs the keys ~%s:*, the channels &%[1]s:* and the commands in docs/redis.md: %w", s.namespace, err)
		case isFinal(err):
			return err
		case ctx.Err() == nil && time.Since(logged) > remindEvery:
			s.log.Warn("waiting for Redis", "error", err)
			cause, logged = err, time.Now()
		}
		if !outlast(ctx, startPause) {
			return fmt.Errorf("cannot reach Redis: %w (%w)", cmp.Or(cause, err), ctx.Err())
		}
	}
}

// start links each shard to its primary. Unless it is told how many there are, it asks the first.
func (s *Store) start(ctx context.Context, count int) error {
	if err := s.locator.locate(ctx); err != nil {
		return err
	}
	for number := 0; number == 0 || number < count; number++ {
		if s.locator.addressOf(number) == "" {
			return fmt.Errorf("no server of the cluster has slot %d", ringPosition(hashTags[number]))
		}
		sh := s.newShard(number, count)
		s.shards = append(s.shards, sh)
		if err := sh.start(ctx); err != nil {
			if s.locator.topology != single {
				err = fmt.Errorf("primary %s: %w", sh.link.Load().address, err)
			}
			return err
		}
		count = sh.count
	}
	return nil
}

func (sh *Shard) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	l, topology := sh.link.Load(), sh.store.locator.topology
	server, err := readInfo(ctx, l)
	if err != nil {
		return err
	}
	if err := server.unfit(topology); err != nil {
		return unfitError{err}
	}
	if server["role"] == "slave" {
		return errors.New("it is still a replica")
	}
	recorded, err := l.client.HGet(ctx, sh.keys[0], "shards").Int()
	if _, moved := redis.IsMovedError(err); moved && topology != cluster {
		return unfitError{errPartOfCluster}
	} else if err != nil && !errors.Is(err, redis.Nil) {
		return err
	}
	if sh.count = cmp.Or(sh.count, recorded); sh.count == 0 && topology == cluster {
		sh.count = clusterShards
	}
	sh.count = cmp.Or(sh.count, 1)
	// Scripts publish after they have written, which is too late to learn that they may not.
	if err := l.client.Publish(ctx, sh.prefix+"wake", -1).Err(); err != nil {
		return err
	}
	if err := sh.refresh(ctx, l, server); err != nil {
		return err
	}
	if err := sh.status.Load().foreign; err != nil {
		return unfitError{err}
	}
	if sh.replicas() == 0 {
		return nil
	}
	if err := l.client.Wait(ctx, 0, time.Millisecond).Err(); err != nil {
		return fmt.Errorf("WAIT, which confirms changes, failed; allow it, or accept the risk with --replicas 0: %w", err)
	}
	return nil
}
