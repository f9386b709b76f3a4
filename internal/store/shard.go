package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	// due wakes the dispatcher, and tick the ticker.
	due, tick alarm

	submits gatherer[*Submission, Submitted]
	reports gatherer[job.Report, error]
	syncs   gatherer[*shardSync, shardSynced]
	renews  gatherer[Renewal, time.Duration]

	scheduleReads gatherer[ScheduleName, Schedule]
	schedulePuts  gatherer[SchedulePut, PutResult]
}

func (s *Store) newShard(namespace string, number, count int) *Shard {
	sh := &Shard{store: s, number: number, count: count, prefix: namespace + ":{" + hashTags[number] + "}:"}
	sh.due.init()
	sh.tick.init()
	sh.submits.init(&s.running, sh.submit, weighSubmission)
	sh.reports.init(&s.running, sh.finish, weighReport)
	sh.syncs.init(&s.running, sh.sync, weighSync)
	sh.renews.init(&s.running, sh.renew, func(Renewal) int { return itemWeight })
	sh.scheduleReads.init(&s.running, sh.readSchedules, func(ScheduleName) int { return itemWeight })
	sh.schedulePuts.init(&s.running, sh.putSchedules, func(p SchedulePut) int { return 2*itemWeight + len(p.Plan) })
	return sh
}

// read runs a script that changes nothing.
func (sh *Shard) read(ctx context.Context, script string, args ...any) (reply, error) {
	return sh.run(ctx, script, args...)
}

// run runs a script, and repeats it while Redis is out of reach and there is time.
func (sh *Shard) run(ctx context.Context, script string, args ...any) (reply, error) {
	keys := []string{sh.prefix + "shard"}
	args = slices.Concat([]any{sh.number, sh.count}, args)
	limited, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		try, cancel := context.WithTimeout(limited, tryTimeout)
		value, err := sh.store.scripts[script].Run(try, sh.store.client, keys, args...).Result()
		cancel()
		switch {
		case err == nil:
			return reply{value}, nil
		case errors.Is(err, redis.ErrClosed):
			return reply{}, unavailable(err)
		case !mayPass(err):
			return reply{}, refusal(err)
		}
		select {
		case <-time.After(pause):
		case <-limited.Done():
			return reply{}, unavailable(err)
		}
	}
}

// mayPass reports whether a failure is one of the connection, or of a server that is not ready.
func mayPass(err error) bool {
	if _, answered := errors.AsType[redis.Error](err); !answered {
		return true
	}
	code, _, _ := strings.Cut(err.Error(), " ")
	return slices.Contains([]string{"LOADING", "BUSY", "READONLY", "MASTERDOWN", "NOREPLICAS", "MISCONF"}, code)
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
