package store

import (
	"context"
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

// replicas returns how many must confirm a change.
func (sh *Shard) replicas() int {
	if sh.store.replicas != nil {
		return *sh.store.replicas
	}
	return sh.status.Load().servers / 2
}

// tryConfirmed runs a script, and returns its answer only if enough replicas have all that it saw and did.
// An answer is never kept for a later try to confirm, since the primary may have changed by then.
func (sh *Shard) tryConfirmed(ctx context.Context, l *link, script *redis.Script, args []any) (any, error) {
	if sh.cutOff.Load() { // Leases that nobody is told of would use up the jobs' attempts.
		if err := sh.confirm(ctx, l, l.client.Pipeline()); err != nil {
			return nil, err
		}
	}
	pipe := l.client.Pipeline()
	answer := script.EvalSha(ctx, pipe, sh.keys, args...)
	err := sh.confirm(ctx, l, pipe)
	if redis.HasErrorPrefix(answer.Err(), "NOSCRIPT") && err == nil {
		answer = script.Eval(ctx, pipe, sh.keys, args...)
		err = sh.confirm(ctx, l, pipe)
	}
	if err != nil {
		return nil, err
	}
	return answer.Result()
}

// confirm sends a pipeline with WAIT at its end. That covers only its own connection, and from
// Redis 7.2 only up to the last write there, so a mark is written in between.
func (sh *Shard) confirm(ctx context.Context, l *link, pipe redis.Pipeliner) error {
	needed, all := sh.replicas(), sh.status.Load().servers-1
	// Sentinel may promote a replica while the primary is still at work. It is safe to go on if every replica
	// has the change, and otherwise the sentinels must be asked.
	wary := sh.store.locator.topology == sentinel && needed < all

	mark := sh.store.mark.Eval(ctx, pipe, sh.keys)
	wait := pipe.Do(ctx, "wait", needed, majorityWait.Milliseconds())
	if wary && sh.allPrompt.Load() {
		wait = pipe.Do(ctx, "wait", all, stragglerWait.Milliseconds())
	}
	if _, err := pipe.Exec(ctx); err != nil && !answered(err) {
		return err
	}
	if err := mark.Err(); err != nil {
		return err
	}
	confirmed, err := wait.Int()
	if err != nil { // as when the server has just been made a replica
		return unconfirmedError{"WAIT failed: " + err.Error()}
	}
	if sh.cutOff.Store(confirmed < needed); confirmed < needed {
		return unconfirmedError{fmt.Sprintf("%d of its replicas confirmed the change, and %d must; see --replicas", confirmed, needed)}
	}
	if wary && confirmed < all {
		sh.allPrompt.Store(false)
		if err := sh.store.locator.vouchFor(ctx, l.address); err != nil {
			sh.cutOff.Store(true)
			return unconfirmedError{err.Error()}
		}
	}
	return nil
}
