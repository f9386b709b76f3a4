package redisconn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/retry"
	"github.com/ninesharp/ninesharp/lua"
)

const (
	// CallTimeout bounds all the tries of a call, so that a request is answered within five seconds.
	CallTimeout = 4 * time.Second
	tryTimeout  = 2 * time.Second
	awayAfter   = 500 * time.Millisecond
)

// Shard is the keys that share one hash tag, and so one primary. A script sees one shard.
type Shard struct {
	client        *Client
	number, count int
	prefix        string
	keys          []string // that every script declares

	conn   atomic.Pointer[connection]
	status atomic.Pointer[status]
	// unconfirmed is set while too few replicas are confirming changes.
	unconfirmed atomic.Bool
	// replicasInSync is set while every replica keeps up.
	replicasInSync atomic.Bool
	// unreachable is set if the primary did not answer the last health check.
	unreachable atomic.Bool
	// isReplica is set if it was a replica at the last health check.
	isReplica   atomic.Bool
	diskFailure atomic.Pointer[diskFailure]
	// failingAt is when a call last found that it had been failing for awayAfter. A success clears it.
	failingAt atomic.Pointer[time.Time]
}

func (c *Client) newShard(number, count int) *Shard {
	sh := &Shard{client: c, number: number, count: count, prefix: c.config.Namespace + ":{" + hashTags[number] + "}:"}
	sh.keys = []string{sh.prefix + layout.KeyShard}
	if c.discovery.topology == cluster {
		// While a slot is being moved, Redis would abort a script halfway, at the first key that has gone.
		// If a declared key is missing, as this one always is, it refuses the whole script instead.
		sh.keys = append(sh.keys, sh.prefix+"absent")
	}
	sh.conn.Store(sh.newConnection())
	return sh
}

// Number counts from 0.
func (sh *Shard) Number() int { return sh.number }

// Prefix starts each of the shard's keys and channels.
func (sh *Shard) Prefix() string { return sh.prefix }

// Primary returns a client of the shard's current primary. A failover closes it.
func (sh *Shard) Primary() *redis.Client { return sh.conn.Load().client }

// Away reports whether calls are failing, so that work for several shards should go on without this one.
func (sh *Shard) Away() bool {
	failingAt := sh.failingAt.Load()
	return sh.unreachable.Load() || (failingAt != nil && time.Since(*failingAt) < CallTimeout)
}

// Run runs a script and waits for no replica. It suits reads, and changes that are simply made
// again if a failover loses them. A read may see a change that is not yet confirmed.
//
// The script must be safe to repeat, since it is sent again when its reply is lost.
func (sh *Shard) Run(ctx context.Context, script string, args ...any) (any, error) {
	return sh.run(ctx, script, false, args)
}

// RunConfirmed is like Run, but returns only once enough replicas have all that the script saw and did.
func (sh *Shard) RunConfirmed(ctx context.Context, script string, args ...any) (any, error) {
	return sh.run(ctx, script, true, args)
}

func (sh *Shard) run(ctx context.Context, name string, confirm bool, args []any) (any, error) {
	if err := sh.status.Load().incompatible; err != nil {
		return nil, job.ErrUnavailable.Problem("", "%v", err)
	}
	script := sh.client.scripts[name]
	args = slices.Concat([]any{sh.number, sh.count}, args)
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()

	var reply any
	var cause error
	began := time.Now()
	policy := retry.Policy{First: 5 * time.Millisecond, Max: 100 * time.Millisecond}
	err := policy.Do(ctx, func() (err error) {
		conn := sh.conn.Load()
		reply, err = sh.try(ctx, conn, script, confirm, args)
		if err == nil {
			sh.failingAt.Store(nil)
			return nil
		}
		sh.noteRefusal(conn, err)
		if isDiskFailure(err) {
			return job.ErrUnavailable.Problem("", "Redis cannot write to its disk, and refuses changes until it can")
		}
		if !retryable(err) {
			return refusal(err, sh.client.config.Scripts[name])
		}
		if now := time.Now(); now.Sub(began) >= awayAfter && !errors.Is(ctx.Err(), context.Canceled) {
			sh.failingAt.Store(&now)
		}
		if isShardMissing(err) {
			err = fmt.Errorf("the keys of shard %d are missing; if that lasts, run ninesharp check", sh.number)
		}
		// A shortage of replicas explains more than the timeout that then cuts the last try short.
		if _, keep := errors.AsType[unconfirmedError](cause); !keep {
			cause = err
		}
		if sh.client.closed.Err() != nil {
			return Unavailable(cause)
		}
		return retry.Again(Unavailable(cause))
	})
	return reply, err
}

func (sh *Shard) try(ctx context.Context, conn *connection, script *redis.Script, confirm bool, args []any) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	if confirm && sh.replicasNeeded() > 0 {
		return sh.tryConfirmed(ctx, conn, script, args)
	}
	return script.Run(ctx, conn.client, sh.keys, args...).Result()
}

// retryable reports whether a failure is one of the connection, or of a server that is not ready or no longer the primary.
func retryable(err error) bool {
	reply, isReply := errors.AsType[redis.Error](err)
	if !isReply || isShardMissing(err) {
		return true
	}
	code, text, _ := strings.Cut(reply.Error(), " ")
	switch code {
	case "LOADING", "BUSY", "READONLY", "MASTERDOWN", "NOREPLICAS", "MISCONF", "UNBLOCKED", "MOVED", "ASK", "TRYAGAIN", "CLUSTERDOWN":
		return true
	}
	return strings.HasPrefix(text, "max number of clients")
}

// isShardMissing reports whether a script found no shard. If Redis has come back empty, the next health check makes one.
func isShardMissing(err error) bool { return strings.Contains(err.Error(), layout.ErrorNoShard) }

func refusal(err error, source string) error {
	if strings.Contains(err.Error(), "OOM command not allowed") {
		return job.ErrStoreFull.Problem("", "Redis has reached its maxmemory; waiting jobs still run, which makes room")
	}
	return fmt.Errorf("refused by Redis: %s", lua.Locate(source, err.Error()))
}

// Unavailable is the error of a call whose outcome is unknown.
func Unavailable(cause error) error {
	return job.ErrUnavailable.Problem("", "Redis did not answer (%v); the request may have taken effect", cause)
}
