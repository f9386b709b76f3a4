package redisconn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// majorityWait is how long one try waits for the replicas that must confirm it, and stragglerWait for the rest.
	majorityWait  = time.Second
	stragglerWait = 20 * time.Millisecond
)

// An unconfirmedError says that a change may be on the primary, but not yet safe from a failover.
type unconfirmedError struct{ cause string }

func (e unconfirmedError) Error() string { return e.cause }

// replicasNeeded returns how many must confirm a change.
func (sh *Shard) replicasNeeded() int {
	if configured := sh.client.config.Replicas; configured != nil {
		return *configured
	}
	return sh.status.Load().servers / 2
}

// tryConfirmed runs a script, and returns its reply only if enough replicas have all that it saw and did.
// A reply is never kept for a later try to confirm, since the primary may have changed by then.
func (sh *Shard) tryConfirmed(ctx context.Context, conn *connection, script *redis.Script, args []any) (any, error) {
	pipe := conn.client.Pipeline()
	// While confirmations are failing, check before changing anything more: a lease that
	// is given out but never acknowledged would use up one of its job's attempts.
	if sh.unconfirmed.Load() {
		if err := sh.confirm(ctx, conn, pipe); err != nil {
			return nil, err
		}
	}
	reply := script.EvalSha(ctx, pipe, sh.keys, args...)
	err := sh.confirm(ctx, conn, pipe)
	if err == nil && redis.HasErrorPrefix(reply.Err(), "NOSCRIPT") {
		reply = script.Eval(ctx, pipe, sh.keys, args...)
		err = sh.confirm(ctx, conn, pipe)
	}
	if err != nil {
		return nil, err
	}
	return reply.Result()
}

// confirm sends a pipeline with WAIT at its end. WAIT covers only its own connection, and from
// Redis 7.2 only up to the last write there, so a small write goes just before it.
func (sh *Shard) confirm(ctx context.Context, conn *connection, pipe redis.Pipeliner) error {
	needed, all := sh.replicasNeeded(), sh.status.Load().servers-1
	// Sentinel may promote a replica while the primary is still at work. It is safe to go on if every replica
	// has the change, and otherwise the sentinels must be asked.
	checkSentinels := sh.client.discovery.topology == sentinel && needed < all

	write := sh.client.scripts["admin/mark_write"].Eval(ctx, pipe, sh.keys)
	wait := pipe.Do(ctx, "wait", needed, majorityWait.Milliseconds())
	if checkSentinels && sh.replicasInSync.Load() {
		wait = pipe.Do(ctx, "wait", all, stragglerWait.Milliseconds())
	}
	_, err := pipe.Exec(ctx)
	if _, isReply := errors.AsType[redis.Error](err); err != nil && !isReply {
		return err
	}
	if err := write.Err(); err != nil {
		return err
	}
	confirmed, err := wait.Int()
	if err != nil { // as when the server has just been made a replica
		return unconfirmedError{"WAIT failed: " + err.Error()}
	}

	sh.unconfirmed.Store(confirmed < needed)
	if confirmed < needed {
		return unconfirmedError{fmt.Sprintf("%d of its replicas confirmed the change, and %d must; see --replicas", confirmed, needed)}
	}
	if checkSentinels && confirmed < all {
		sh.replicasInSync.Store(false)
		if err := sh.client.discovery.verifyPrimary(ctx, conn.address); err != nil {
			sh.unconfirmed.Store(true)
			return unconfirmedError{err.Error()}
		}
	}
	return nil
}
