// Package migrate moves data of format 1 into the current format, in place and a little at a time. It deletes each part
// only once the new format has it, so it can be killed at any point and run again, and by several nodes at once.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/redisconn"
	"github.com/ninesharp/ninesharp/internal/retry"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/backup"
)

// ErrOldNodes means that nothing was changed, because a node of format 1 is still running.
var ErrOldNodes = errors.New("a node of release 1 is still connected to this Redis, so its data has not been touched: " +
	"stop every such node, and then start this one again")

// oldNodesGrace is how long Redis may take to notice that a node has stopped.
const oldNodesGrace = time.Second

// Run migrates the shards that need it. Nothing else may use the store until it has returned.
func Run(ctx context.Context, s *store.Store, log *slog.Logger) error {
	pending, anyUntouched, err := findPending(ctx, s)
	if err != nil || len(pending) == 0 {
		return err
	}
	if anyUntouched {
		if err := awaitNoOldNodes(ctx, s); err != nil {
			return err
		}
	}
	log.Info("migrating the data to a new format; this node serves once that is done", "format", layout.Format)
	for _, sh := range pending {
		args := []any{renamedPrefix, len(renamedKeys())}
		for _, key := range renamedKeys() {
			args = append(args, key)
		}
		if err := sh.RunConfirmed(ctx, "migrate/begin_migration", nil, args...); err != nil {
			return interrupted(err)
		}
	}
	for _, sh := range pending {
		m := migration{shard: sh, restore: backup.ForMigration(s), log: log, loggedAt: time.Now()}
		if err := m.run(ctx); err != nil && !strings.Contains(err.Error(), layout.ErrorMigrated) {
			return interrupted(err)
		}
	}
	log.Info("the migration is done")
	return nil
}

func interrupted(err error) error {
	return fmt.Errorf("the migration stopped, and goes on from there at the next start: %w", err)
}

// findPending returns the shards that are of format 1 or half migrated, and whether any is of format 1.
func findPending(ctx context.Context, s *store.Store) (pending []*store.Shard, anyUntouched bool, err error) {
	for _, sh := range s.Shards() {
		fields, err := sh.Primary().HMGet(ctx, sh.Prefix()+layout.KeyShard, "format", layout.FieldMigrating).Result()
		if err != nil {
			return nil, false, redisconn.Unavailable(err)
		}
		isUntouched, isUnderWay := fields[0] == "1", fields[1] != nil
		if isUntouched || isUnderWay {
			pending = append(pending, sh)
		}
		anyUntouched = anyUntouched || isUntouched
	}
	return pending, anyUntouched, nil
}

// awaitNoOldNodes knows the nodes of format 1 by the channel that each of them listens on.
func awaitNoOldNodes(ctx context.Context, s *store.Store) error {
	policy := retry.Policy{First: 50 * time.Millisecond, Max: 200 * time.Millisecond, Limit: oldNodesGrace}
	return policy.Do(ctx, func() error {
		for _, sh := range s.Shards() {
			channel := sh.Prefix() + "wake"
			listeners, err := sh.Primary().PubSubNumSub(ctx, channel).Result()
			if err != nil {
				return fmt.Errorf("look for nodes of release 1: %w", err)
			}
			if listeners[channel] > 0 {
				return retry.Again(ErrOldNodes)
			}
		}
		return nil
	})
}

// A migration moves the data of one shard.
type migration struct {
	shard    *store.Shard
	restore  backup.Service
	log      *slog.Logger
	loggedAt time.Time
}

func (m *migration) run(ctx context.Context) error {
	for _, step := range []func(context.Context) error{m.moveJobs, m.moveSchedules, m.moveLimits, m.moveSerialQueuesOn, m.deleteOldKeys} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return m.shard.RunConfirmed(ctx, "migrate/end_migration", nil)
}

// key returns the full name of a key of format 1.
func (m *migration) key(name string) string { return m.shard.Prefix() + renamed(name) }

func (m *migration) moveSerialQueuesOn(ctx context.Context) error {
	return m.restore.FinishImportIn(ctx, m.shard)
}

func (m *migration) deleteOldKeys(ctx context.Context) error {
	// The schedules go before their plans, so that a later run finds neither.
	if err := m.shard.Primary().Unlink(ctx, m.key("schedules")).Err(); err != nil {
		return err
	}
	return m.shard.ScanKeys(ctx, "", func(keys []redisconn.Key) error {
		var old []string
		for _, key := range keys {
			family, _, _ := strings.Cut(key.Name, ":")
			if family+":" == renamedPrefix || slices.Contains(otherKeys(), family) {
				old = append(old, m.shard.Prefix()+key.Name)
			}
		}
		if len(old) == 0 {
			return nil
		}
		return m.shard.Primary().Unlink(ctx, old...).Err()
	})
}
