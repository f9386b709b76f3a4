package redisconn

import (
	"context"
	"strings"

	"github.com/redis/go-redis/v9"
)

const scanCount = 500

// The scans below visit everything that is there from their start to their end, a part at a time, and may visit
// some of it twice. Their keys are named without the shard's prefix.

// Key is a key of a shard, and its type as Redis names it.
type Key struct{ Name, Type string }

// ScanKeys visits the keys that start with some text, which has no wildcard in it.
func (sh *Shard) ScanKeys(ctx context.Context, start string, visit func([]Key) error) error {
	// The braces of the hash tag are special in a pattern on miniredis, though not on Redis.
	pattern := strings.NewReplacer("{", "?", "}", "?").Replace(sh.prefix) + start + "*"
	read := func(cursor uint64) *redis.ScanCmd { return sh.Primary().Scan(ctx, cursor, pattern, scanCount) }
	return scan(read, func(names []string) error {
		pipe := sh.Primary().Pipeline()
		types := make([]*redis.StatusCmd, len(names))
		for i, name := range names {
			types[i] = pipe.Type(ctx, name)
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return Unavailable(err)
		}
		var keys []Key
		for i, name := range names {
			if name, isOwn := strings.CutPrefix(name, sh.prefix); isOwn && types[i].Val() != "none" {
				keys = append(keys, Key{name, types[i].Val()})
			}
		}
		return visit(keys)
	})
}

// ScanHash visits the fields of a hash, with their values.
func (sh *Shard) ScanHash(ctx context.Context, key string, visit func(fields, values []string) error) error {
	read := func(cursor uint64) *redis.ScanCmd {
		return sh.Primary().HScan(ctx, sh.prefix+key, cursor, "", scanCount)
	}
	return scan(read, func(pairs []string) error { return visit(unzip(pairs)) })
}

// ScanSortedSet visits the members of a sorted set.
func (sh *Shard) ScanSortedSet(ctx context.Context, key string, visit func(members []string) error) error {
	read := func(cursor uint64) *redis.ScanCmd {
		return sh.Primary().ZScan(ctx, sh.prefix+key, cursor, "", scanCount)
	}
	return scan(read, func(pairs []string) error {
		members, _ := unzip(pairs)
		return visit(members)
	})
}

func scan(read func(cursor uint64) *redis.ScanCmd, visit func([]string) error) error {
	for cursor := uint64(0); ; {
		found, next, err := read(cursor).Result()
		if err != nil {
			return Unavailable(err)
		}
		if len(found) > 0 {
			if err := visit(found); err != nil {
				return err
			}
		}
		if next == 0 {
			return nil
		}
		cursor = next
	}
}

func unzip(pairs []string) (firsts, seconds []string) {
	for i := 0; i < len(pairs); i += 2 {
		firsts = append(firsts, pairs[i])
		seconds = append(seconds, pairs[i+1])
	}
	return firsts, seconds
}
