package redisconn

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/api/job"
)

// FullFrom is the fraction of maxmemory from which no new work is taken in. What is left above it
// is for draining, which needs room for leases and results.
const FullFrom = 0.9

// diskFailureLasts is how long a call's MISCONF counts. The sweeper calls more often than that.
const diskFailureLasts = 3 * time.Second

// diskFailure is a server's refusal to write because it cannot save.
type diskFailure struct {
	cause string
	at    time.Time
}

// noteRefusal acts on what a failed call shows of the server.
func (sh *Shard) noteRefusal(conn *connection, err error) {
	text := err.Error()
	switch {
	case isDiskFailure(err):
		sh.diskFailure.Store(&diskFailure{strings.TrimPrefix(text, "MISCONF "), time.Now()})
	case strings.Contains(text, "READONLY"), strings.Contains(text, "UNBLOCKED"), strings.Contains(text, "cannot be used with replica"):
		sh.redial(conn)
	}
}

func isDiskFailure(err error) bool { return redis.HasErrorPrefix(err, "MISCONF") }

// whyReadOnly returns the alarm of a primary that answers and takes no writes, or nil.
func (sh *Shard) whyReadOnly() *job.Alarm {
	status := sh.status.Load()
	cause := status.diskError
	if failure := sh.diskFailure.Load(); failure != nil && time.Since(failure.at) < diskFailureLasts {
		cause = failure.cause
	}
	switch {
	case cause != "":
		return &job.Alarm{Code: job.AlarmRedisDisk, Text: "Redis cannot write to its disk, so submits are refused: free some space there, or mend the disk (" + cause + ")"}
	case sh.isReplica.Load():
		return &job.Alarm{Code: job.AlarmRedisReadOnly, Text: "Redis has become a read-only replica, and the node is reconnecting: if that lasts, point --redis at the primary"}
	}
	return nil
}

// alarm returns the worst of what keeps the shard from its work, or nil.
func (sh *Shard) alarm() *job.Alarm {
	status, needed := sh.status.Load(), sh.replicasNeeded()
	switch readOnly := sh.whyReadOnly(); {
	case readOnly != nil:
		return readOnly
	case sh.unreachable.Load():
		return &job.Alarm{Code: job.AlarmRedisUnreachable, Text: "the node cannot reach a Redis primary: check that server, and --redis"}
	case status.online < needed && (status.hasInfo || sh.unconfirmed.Load()):
		remedy := "if they are gone for good, run: ninesharp replicas reset"
		if sh.client.config.Replicas != nil {
			remedy = "bring them back, or lower --replicas"
		}
		return &job.Alarm{Code: job.AlarmTooFewReplicas, Text: fmt.Sprintf(
			"a Redis primary has %d replicas online and needs %d to confirm a change, so writes are refused; %s", status.online, needed, remedy)}
	case status.memory >= FullFrom:
		return &job.Alarm{Code: job.AlarmRedisFull, Text: "Redis is past 90% of its maxmemory, so submits are refused and schedules wait: raise maxmemory, or purge jobs"}
	}
	return nil
}

// ResetReplicas sets each shard's count of servers to those that are online now. It returns the highest of those.
func (c *Client) ResetReplicas(ctx context.Context) (servers int, err error) {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	for _, sh := range c.shards {
		conn := sh.conn.Load()
		server, err := readInfo(ctx, conn)
		if err != nil {
			return 0, Unavailable(err)
		}
		if server == nil {
			return 0, job.ErrWrongState.Problem("", "Redis denies INFO, so its replicas cannot be counted; give each node --replicas instead")
		}
		online, _ := server.replicas()
		err = conn.client.HSet(ctx, sh.keys[0], "servers", 1+online).Err()
		if err = errors.Join(err, sh.refresh(ctx, conn, server)); err != nil {
			return 0, Unavailable(err)
		}
		servers = max(servers, 1+online)
	}
	return servers, nil
}
