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
	"fmt"
	"log/slog"
	"regexp"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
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
	// Shards must match the number recorded at first start. Zero takes that number, or 1, or 16 on a cluster.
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
	namespace string
	retention time.Duration
	replicas  *int
	log       *slog.Logger
	observer  Observer // may be nil

	scripts    scripts
	open, mark *redis.Script
	locator    *locator
	shards     []*Shard
	client     *redis.Client // the first shard's as the store opened, which tests look into Redis with
	pollers    pollers

	warning sync.Mutex
	warned  []string

	linking sync.Mutex // held to replace or close links
	closed  context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// Open connects to Redis, and checks that the servers and the data there are fit to use. It waits
// for a Redis that is away or loading until ctx ends, and fails at once if it is refused.
func Open(ctx context.Context, config Config) (*Store, error) {
	namespace := cmp.Or(config.Namespace, DefaultNamespace)
	if !namespacePattern.MatchString(namespace) {
		return nil, fmt.Errorf("namespace %q: expected 1 to 64 letters, digits, _ or -", namespace)
	}
	if config.Shards < 0 || config.Shards > slots {
		return nil, fmt.Errorf("%d shards: expected 1 to %d", config.Shards, slots)
	}
	if config.Replicas != nil && *config.Replicas < 0 {
		return nil, fmt.Errorf("%d replicas: expected 0 or more", *config.Replicas)
	}
	scripts, err := loadScripts()
	if err != nil {
		return nil, err
	}
	target, err := parseTarget(config.URL, config.TLS)
	if err != nil {
		return nil, err
	}
	s := &Store{
		namespace: namespace, retention: cmp.Or(config.Retention, DefaultRetention), replicas: config.Replicas,
		log:     cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
		scripts: scripts, open: scripts["open"], mark: scripts["mark"], locator: newLocator(target),
	}
	if err := s.await(ctx, config.Shards); err != nil {
		s.locator.close()
		return nil, err
	}
	s.logWarnings()
	s.client = s.shards[0].link.Load().client
	s.closed, s.cancel = context.WithCancel(context.Background())
	for _, sh := range s.shards {
		sh.attend(sh.link.Load())
	}
	if target.topology != single {
		s.running.Go(func() { s.locator.follow(s.closed, s.relink) })
	}
	return s, nil
}

// Shards returns the parts of the store. Each has its own jobs to dispatch and sweep.
func (s *Store) Shards() []*Shard { return s.shards }

// Retention returns how long finished jobs are kept.
func (s *Store) Retention() time.Duration { return s.retention }

// Ping reports whether Redis answers. One primary of a cluster is enough, since its tenants can be served.
func (s *Store) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	answers, asked := make(chan error, len(s.shards)), map[string]bool{}
	for _, sh := range s.shards {
		if l := sh.link.Load(); !asked[l.address] {
			asked[l.address] = true
			go func() { answers <- l.client.Ping(ctx).Err() }()
		}
	}
	var err error
	for range asked {
		select {
		case err = <-answers:
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err == nil {
			return nil
		}
	}
	return unavailable(err)
}

// Close ends the connections. Calls in progress fail.
func (s *Store) Close() error {
	s.linking.Lock()
	s.cancel()
	for _, sh := range s.shards {
		sh.link.Load().close()
	}
	s.linking.Unlock()
	s.locator.close() // ends the questions in progress
	s.running.Wait()
	return nil
}
