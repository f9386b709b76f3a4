// Package redisconn runs scripts on the primaries of a Redis deployment: one server, Sentinel or Cluster.
// It finds each shard's primary, repeats a call that may succeed later, waits for replicas, and watches the
// servers' health. It knows nothing of jobs.
//
// A failure of Redis comes back within five seconds as job.ErrUnavailable, after which the call may or may
// not have taken effect.
package redisconn

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/redis/go-redis/v9"
)

// Config says where Redis is and what to expect there.
type Config struct {
	URL string
	// TLS holds the authorities and the client certificate for a URL that starts with rediss. It may be nil.
	TLS *tls.Config
	// Namespace starts every key.
	Namespace string
	// Format is the version of the data's layout. Calls fail on a shard that records another.
	Format int
	// OldestFormat is the oldest that is accepted too, for the caller to migrate.
	OldestFormat int
	// Shards must match the number recorded at first start. Zero takes that number, or 1, or 16 on a cluster.
	Shards int
	// Replicas is how many replicas must confirm a change. Nil means enough for a majority of the
	// most servers that the shard has had.
	Replicas *int
	// IsDurable says that the servers keep their data by other means than an append-only file.
	IsDurable bool
	// Scripts holds the source of each script, by name.
	Scripts map[string]string
	// Logger hears of warnings and of waits for Redis. It may be nil.
	Logger *slog.Logger
}

// Client is one node's connections to a deployment. It is safe for concurrent use.
type Client struct {
	config    Config
	log       *slog.Logger
	scripts   map[string]*redis.Script
	discovery *discovery
	shards    []*Shard

	warningsMu sync.Mutex
	warnings   []string // those that have been logged and still hold

	connectionsMu sync.Mutex // held to replace or close connections
	closed        context.Context
	cancel        context.CancelFunc
	running       sync.WaitGroup
}

// Open connects to Redis, and checks that the servers and the data there are fit to use. It waits
// for a Redis that is away or loading until ctx ends, and fails at once if it is refused.
func Open(ctx context.Context, config Config) (*Client, error) {
	if config.Shards < 0 || config.Shards > MaxShards {
		return nil, fmt.Errorf("%d shards: expected 1 to %d", config.Shards, MaxShards)
	}
	if config.Replicas != nil && *config.Replicas < 0 {
		return nil, fmt.Errorf("%d replicas: expected 0 or more", *config.Replicas)
	}
	target, err := parseTarget(config.URL, config.TLS)
	if err != nil {
		return nil, err
	}
	c := &Client{
		config:    config,
		log:       cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
		scripts:   map[string]*redis.Script{},
		discovery: newDiscovery(target),
	}
	for name, source := range config.Scripts {
		c.scripts[name] = redis.NewScript(source)
	}
	if err := c.connectWhenReady(ctx); err != nil {
		c.discovery.close()
		if ctx.Err() != nil {
			err = fmt.Errorf("%w (%w)", err, ctx.Err())
		}
		return nil, err
	}
	c.logNewWarnings()

	c.closed, c.cancel = context.WithCancel(context.Background())
	for _, sh := range c.shards {
		conn := sh.conn.Load()
		c.running.Go(func() { sh.watch(conn) })
	}
	if target.topology != single {
		c.running.Go(func() { c.discovery.follow(c.closed, c.reconnectMoved) })
	}
	return c, nil
}

// Shards returns the shards, in the order of their numbers.
func (c *Client) Shards() []*Shard { return c.shards }

// Ping reports whether Redis answers, and takes writes. One primary of a cluster is enough, since its shards can be served.
func (c *Client) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	primaries := map[string]*redis.Client{}
	var err error
	for _, sh := range c.shards {
		if readOnly := sh.whyReadOnly(); readOnly != nil {
			err = errors.New(readOnly.Text)
			continue
		}
		conn := sh.conn.Load()
		primaries[conn.address] = conn.client
	}
	answers := make(chan error, len(primaries))
	for _, primary := range primaries {
		go func() { answers <- primary.Ping(ctx).Err() }()
	}
	for range primaries {
		select {
		case err = <-answers:
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err == nil {
			return nil
		}
	}
	return Unavailable(err)
}

// Close ends the connections. Calls in progress fail.
func (c *Client) Close() {
	c.connectionsMu.Lock()
	c.cancel()
	for _, sh := range c.shards {
		sh.conn.Load().close()
	}
	c.connectionsMu.Unlock()
	c.discovery.close()
	c.running.Wait()
}
