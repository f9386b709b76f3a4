package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/api/job"
)

const (
	callTimeout = 4 * time.Second // for all tries, so that a request is answered within five
	tryTimeout  = 2 * time.Second
)

// Shard holds the jobs of some of the tenants. A script sees one shard.
type Shard struct {
	store         *Store
	number, count int
	prefix        string
	keys          []string // that every script declares

	link   atomic.Pointer[link]
	status atomic.Pointer[status]
	// cutOff is set while changes are not being confirmed, and allPrompt while every replica keeps up.
	cutOff, allPrompt atomic.Bool
	// away is set if the primary did not answer the last look at it.
	away atomic.Bool

	// due wakes the dispatcher, and tick the ticker.
	due, tick alarm

	submits gatherer[*Submission, Submitted]
	reports gatherer[job.Report, error]
	syncs   gatherer[*shardSync, shardSynced]
	renews  gatherer[Renewal, time.Duration]
	saves   gatherer[Save, time.Duration]

	scheduleReads gatherer[ScheduleName, Schedule]
	schedulePuts  gatherer[SchedulePut, PutResult]
}

func (s *Store) newShard(number, count int) *Shard {
	sh := &Shard{store: s, number: number, count: count, prefix: s.namespace + ":{" + hashTags[number] + "}:"}
	sh.keys = []string{sh.prefix + "shard"}
	if s.locator.topology == cluster {
		// While a slot is being moved, Redis would abort a script halfway, at the first key that has gone.
		// If a declared key is missing, as this one always is, it refuses the whole script instead.
		sh.keys = append(sh.keys, sh.prefix+"absent")
	}
	sh.link.Store(sh.newLink())
	sh.due.init()
	sh.tick.init()
	sh.submits.init(&s.running, sh.submitIfRoom, weighSubmission)
	sh.reports.init(&s.running, sh.finish, weighReport)
	sh.syncs.init(&s.running, sh.sync, weighSync)
	sh.renews.init(&s.running, sh.renew, func(Renewal) int { return itemWeight })
	sh.saves.init(&s.running, sh.save, weighSave)
	sh.scheduleReads.init(&s.running, sh.readSchedules, func(ScheduleName) int { return itemWeight })
	sh.schedulePuts.init(&s.running, sh.putSchedulesIfRoom, func(p SchedulePut) int { return 2*itemWeight + len(p.Plan) })
	return sh
}

// read runs a script that changes nothing. It may see a change that is not yet confirmed.
func (sh *Shard) read(ctx context.Context, script string, args ...any) (reply, error) {
	// A put that finds its schedule already stored is acknowledged on the strength of this read.
	return sh.call(ctx, script, script == "getschedules", args)
}

// run runs a script, and returns once enough replicas have its changes.
func (sh *Shard) run(ctx context.Context, script string, args ...any) (reply, error) {
	// These three promise nobody anything: what a failover loses of their work is done again.
	return sh.call(ctx, script, script != "dispatch" && script != "sweep" && script != "take", args)
}

// call repeats a script while Redis is out of reach and there is time.
func (sh *Shard) call(ctx context.Context, script string, confirmed bool, args []any) (reply, error) {
	if err := sh.status.Load().foreign; err != nil {
		return reply{}, job.ErrUnavailable.Problem("", "%v", err)
	}
	args = slices.Concat([]any{sh.number, sh.count}, args)
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var cause error
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		value, err := sh.try(ctx, sh.store.scripts[script], confirmed, args)
		if err == nil {
			return reply{value}, nil
		}
		if !mayPass(err) {
			return reply{}, refusal(err)
		}
		if _, telling := errors.AsType[unconfirmedError](cause); !telling { // the last try is only cut short
			cause = err
		}
		if sh.store.closed.Err() != nil || !outlast(ctx, pause) {
			return reply{}, unavailable(cause)
		}
	}
}

func (sh *Shard) try(ctx context.Context, script *redis.Script, confirmed bool, args []any) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	l := sh.link.Load()
	if confirmed && sh.replicas() > 0 {
		return sh.tryConfirmed(ctx, l, script, args)
	}
	return script.Run(ctx, l.client, sh.keys, args...).Result()
}

// answered reports whether an error is the server's own reply.
func answered(err error) bool {
	_, is := errors.AsType[redis.Error](err)
	return is
}

// mayPass reports whether a failure is one of the connection, or of a server that is not ready or no longer the primary.
func mayPass(err error) bool {
	answer, is := errors.AsType[redis.Error](err)
	if !is {
		return true
	}
	code, rest, _ := strings.Cut(answer.Error(), " ")
	return strings.HasPrefix(rest, "max number of clients") || slices.Contains([]string{
		"LOADING", "BUSY", "READONLY", "MASTERDOWN", "NOREPLICAS", "MISCONF", "UNBLOCKED", "MOVED", "ASK", "TRYAGAIN", "CLUSTERDOWN",
	}, code)
}

func refusal(err error) error {
	if strings.Contains(err.Error(), "OOM command not allowed") {
		return job.ErrStoreFull.Problem("", "Redis has reached its maxmemory; waiting jobs still run, which makes room")
	}
	return fmt.Errorf("refused by Redis: %w", err)
}

func unavailable(cause error) error {
	return job.ErrUnavailable.Problem("", "Redis did not answer (%v); the request may have taken effect", cause)
}

// newToken names one call, so that Redis can tell a repeat of it.
func newToken() string { return rand.Text()[:16] }
