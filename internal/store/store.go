// Package store is all access to Redis. Every change is one script from package lua, safe
// to repeat, and calls that arrive together are gathered into one.
//
// Refusals are *job.Problem values. Trouble with Redis comes back within five seconds as
// job.ErrUnavailable, after which the call may or may not have taken effect.
package store

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/api/job"
)

// format is the version of the layout in Redis.
const format = 1

// DefaultNamespace starts every key unless Config names another.
const DefaultNamespace = "ninesharp"

// DefaultRetention applies unless Config gives another.
const DefaultRetention = 7 * 24 * time.Hour

var namespacePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// Config says where a store is.
type Config struct {
	URL       string
	Namespace string
	// Shards must match the number recorded at first start. Zero takes that number, or 1.
	Shards int
	// Retention is how long finished jobs are kept, unless they are dead. Zero means DefaultRetention.
	Retention time.Duration
	// Replicas is how many replicas must confirm a change. Nil means enough for a majority of the
	// most servers that the shard has had.
	Replicas *int
	// TLS holds the authorities and the client certificate for a URL that starts with rediss. It may be nil.
	TLS *tls.Config
	// Logger hears of warnings and of waits for Redis. It may be nil.
	Logger *slog.Logger
}

// Store is one node's view of a deployment's data. It is safe for concurrent use.
type Store struct {
	client    *redis.Client
	scripts   scripts
	retention time.Duration
	shards    []*Shard
	pollers   pollers
	wakeups   *redis.PubSub
	running   sync.WaitGroup
}

// Open connects to Redis and checks that the data there is of a format and shape that it can use.
func Open(ctx context.Context, config Config) (*Store, error) {
	namespace := cmp.Or(config.Namespace, DefaultNamespace)
	if !namespacePattern.MatchString(namespace) {
		return nil, fmt.Errorf("namespace %q: expected 1 to 64 letters, digits, _ or -", namespace)
	}
	if config.Shards < 0 || config.Shards > slots {
		return nil, fmt.Errorf("%d shards: expected 1 to %d", config.Shards, slots)
	}
	scripts, err := loadScripts()
	if err != nil {
		return nil, err
	}
	client, err := connect(config.URL)
	if err != nil {
		return nil, err
	}
	s := &Store{client: client, scripts: scripts, retention: cmp.Or(config.Retention, DefaultRetention)}
	count, err := s.newShard(namespace, 0, cmp.Or(config.Shards, 1)).open(ctx)
	if err == nil && config.Shards != 0 && count != config.Shards {
		err = fmt.Errorf("namespace %q has %d shards, not %d: the number is fixed at first start, so leave --shards out",
			namespace, count, config.Shards)
	}
	if err != nil {
		return nil, errors.Join(err, client.Close())
	}
	for i := range count {
		s.shards = append(s.shards, s.newShard(namespace, i, count))
	}
	s.listen(ctx)
	return s, nil
}

// open returns the number of shards that is recorded, which at first start is the shard's own.
func (sh *Shard) open(ctx context.Context) (int, error) {
	recorded, err := sh.run(ctx, "open", format)
	if errors.Is(err, job.ErrUnavailable) {
		return 0, fmt.Errorf("cannot reach Redis: %w", cmp.Or(sh.store.client.Ping(ctx).Err(), err))
	} else if err != nil {
		return 0, err
	}
	if found := recorded.at(0).text(); found != strconv.Itoa(format) {
		return 0, fmt.Errorf("the data in Redis is in format %s and this release reads format %d: upgrade ninesharp", found, format)
	}
	return int(recorded.at(1).int()), nil
}

// Shards returns the parts of the store. Each has its own jobs to dispatch and sweep.
func (s *Store) Shards() []*Shard { return s.shards }

// Retention returns how long finished jobs are kept.
func (s *Store) Retention() time.Duration { return s.retention }

// Ping reports whether Redis answers.
func (s *Store) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	if err := s.client.Ping(ctx).Err(); err != nil {
		return unavailable(err)
	}
	return nil
}

// Close ends the connections. Calls in progress fail.
func (s *Store) Close() error {
	_ = s.wakeups.Close() // fails only if its connection is already broken
	err := s.client.Close()
	s.running.Wait()
	return err
}
