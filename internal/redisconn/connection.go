package redisconn

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// A connection is a shard's pool of connections to its primary. A failover replaces it.
type connection struct {
	address string
	client  *redis.Client
	madeAt  time.Time
	// closed ends when the connection does.
	closed context.Context
	cancel context.CancelFunc
}

func (sh *Shard) newConnection() *connection {
	discovery := sh.client.discovery
	conn := &connection{address: discovery.addressOf(sh.number), madeAt: time.Now()}
	conn.client = newRedisClient(discovery.options, conn.address)
	conn.closed, conn.cancel = context.WithCancel(context.Background())
	return conn
}

// close also ends the calls that are waiting for a reply, which a frozen server would never give.
func (conn *connection) close() {
	conn.cancel()
	_ = conn.client.Close() // fails only if a connection is already broken
}

// reconnectMoved replaces the connection of each shard whose primary has changed.
func (c *Client) reconnectMoved() {
	c.connectionsMu.Lock()
	defer c.connectionsMu.Unlock()
	if c.closed.Err() != nil {
		return
	}
	moves := map[string]string{}
	for _, sh := range c.shards {
		old := sh.conn.Load()
		if old.address == c.discovery.addressOf(sh.number) {
			continue
		}
		moves[old.address] = sh.replaceConnection().address
	}
	for from, to := range moves {
		c.log.Warn("Redis has a new primary", "from", from, "to", to)
	}
}

// replaceConnection needs the client's connectionsMu.
func (sh *Shard) replaceConnection() *connection {
	conn := sh.newConnection()
	sh.conn.Swap(conn).close()
	sh.client.running.Go(func() { sh.watch(conn) })
	return conn
}

// redial drops the connections to a server that is no longer the primary, since its address may now lead to the new one.
// Sentinel and Cluster say where that is instead.
func (sh *Shard) redial(conn *connection) {
	c := sh.client
	if c.discovery.topology != single || time.Since(conn.madeAt) < watchEvery/2 {
		return
	}
	c.connectionsMu.Lock()
	defer c.connectionsMu.Unlock()
	if c.closed.Err() == nil && sh.conn.Load() == conn {
		sh.replaceConnection()
	}
}

// Listen passes on what is published to some of the shard's channels, through every failover, until
// the client is closed. It calls receive with an empty message whenever earlier ones may have been missed.
func (sh *Shard) Listen(channels []string, receive func(channel, message string)) {
	names := make([]string, len(channels))
	for i, channel := range channels {
		names[i] = sh.prefix + channel
	}
	for sh.client.closed.Err() == nil {
		conn := sh.conn.Load()
		subscription := conn.client.Subscribe(conn.closed, names...)
		context.AfterFunc(conn.closed, func() { _ = subscription.Close() }) // fails only if it is already broken
		for event := range subscription.ChannelWithSubscriptions(redis.WithChannelSize(1000)) {
			switch event := event.(type) {
			case *redis.Subscription:
				receive(strings.TrimPrefix(event.Channel, sh.prefix), "")
			case *redis.Message:
				receive(strings.TrimPrefix(event.Channel, sh.prefix), event.Payload)
			}
		}
	}
}

// newRedisClient returns a client of one server. It dials when it is first used.
func newRedisClient(options redis.Options, address string) *redis.Client {
	silenceRedisLog()
	options.Addr = address
	options.Protocol = 2
	options.DisableIdentity = true
	options.ContextTimeoutEnabled = true
	options.MaxRetries = -1 // Shard.run repeats a call, within its own deadline
	options.DialerRetries = 1
	options.DialTimeout = time.Second
	options.ReadTimeout = tryTimeout
	return redis.NewClient(&options)
}

// go-redis has one logger for the process, which writes every failed dial to standard error.
// The same failures come back from calls, where they are reported once.
var silenceRedisLog = sync.OnceFunc(func() { redis.SetLogger(silentLogger{}) })

type silentLogger struct{}

func (silentLogger) Printf(context.Context, string, ...any) {}
