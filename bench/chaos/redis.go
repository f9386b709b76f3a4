package chaos

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

const masterName = "chaos"

// The servers save nothing, so a job that outlives its primary does so by replication alone. Replicas and sentinels
// log in as "peer", which lets a fault cut the primary off from them while the nodes still reach it.
const (
	redisConfig = `bind 127.0.0.1
port %s
replica-announce-ip 127.0.0.1
replica-announce-port %s
requirepass %[3]s
user peer on >%[3]s ~* &* +@all
masteruser peer
masterauth %[3]s
save ""
rdbcompression no
repl-diskless-sync-delay 0
repl-backlog-size 256mb
replica-lazy-flush yes
`
	sentinelConfig = `bind 127.0.0.1
port %s
sentinel monitor %[2]s 127.0.0.1 %[3]s 2
sentinel auth-user %[2]s peer
sentinel auth-pass %[2]s %[4]s
sentinel down-after-milliseconds %[2]s 2000
sentinel failover-timeout %[2]s 5000
sentinel myid %[5]s
`
)

// redisGroup is a primary, two replicas and three sentinels.
type redisGroup struct {
	password  string
	servers   []*redisServer
	sentinels []*sentinel
	// primary is the one last seen. A server that starts follows it.
	primary *redisServer
	version string
}

type redisServer struct {
	*process
	// front is the address by which all but the harness know it.
	front  *link
	client *redis.Client
}

type sentinel struct {
	*process
	port   string
	client *redis.SentinelClient
}

func newRedisGroup(s *site, program string) *redisGroup {
	logging.Disable() // or each dial to a dead server is printed
	g := &redisGroup{password: rand.Text()}
	for i := range zones {
		port := s.port()
		server := &redisServer{
			process: s.process(fmt.Sprint("redis-", i+1), program, configFile),
			front:   s.link(port),
			client:  redis.NewClient(redisOptions(port, g.password)),
		}
		server.config = func() string {
			config := fmt.Sprintf(redisConfig, port, server.front.port, g.password)
			if server != g.primary {
				config += "replicaof 127.0.0.1 " + g.primary.front.port + "\n"
			}
			return config
		}
		g.servers = append(g.servers, server)

		watcher := &sentinel{process: s.process(fmt.Sprint("sentinel-", i+1), program, configFile, "--sentinel"), port: s.port()}
		watcher.client = redis.NewSentinelClient(redisOptions(watcher.port, ""))
		watcher.config = func() string {
			return fmt.Sprintf(sentinelConfig, watcher.port, masterName, g.primary.front.port, g.password, fmt.Sprintf("%040d", i))
		}
		g.sentinels = append(g.sentinels, watcher)
	}
	g.primary = g.servers[0]
	return g
}

func redisOptions(port, password string) *redis.Options {
	return &redis.Options{
		Addr: address(port), Password: password, Protocol: 2, DisableIdentity: true,
		MaxRetries: -1, DialerRetries: 1, ReadTimeout: time.Second,
	}
}

// start holds the sentinels back until the replicas are there, or they would not look again for ten seconds.
func (g *redisGroup) start(ctx context.Context) error {
	for _, server := range g.servers {
		if err := server.start(); err != nil {
			return err
		}
		if err := await(ctx, server.name, func() error { return g.noteVersion(ctx, server) }); err != nil {
			return err
		}
	}
	if err := await(ctx, "Redis's replicas", func() error { return g.replicating(ctx) }); err != nil {
		return err
	}
	for _, s := range g.sentinels {
		if err := s.start(); err != nil {
			return err
		}
	}
	return nil
}

func (g *redisGroup) noteVersion(ctx context.Context, server *redisServer) error {
	info := server.client.InfoMap(ctx, "server")
	if g.version = "Redis " + info.Item("Server", "redis_version"); info.Item("Server", "valkey_version") != "" {
		g.version = "Valkey " + info.Item("Server", "valkey_version")
	}
	return info.Err()
}

func (g *redisGroup) close() {
	for i := range zones {
		g.servers[i].client.Close()
		g.sentinels[i].client.Close()
	}
}

func (g *redisGroup) replicas() []*redisServer {
	return slices.DeleteFunc(slices.Clone(g.servers), func(s *redisServer) bool { return s == g.primary })
}

// whole returns nil if the group could lose any one member. It notes the primary, which a busy machine may have changed.
func (g *redisGroup) whole(ctx context.Context) error {
	for i, s := range g.sentinels {
		master, err := s.client.Master(ctx, masterName).Result()
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		named := slices.IndexFunc(g.servers, func(server *redisServer) bool { return server.front.port == master["port"] })
		if named < 0 || master["flags"] != "master" || master["num-other-sentinels"] != "2" || i > 0 && g.servers[named] != g.primary {
			return fmt.Errorf("%s has the primary on port %s as %q, and knows %s other sentinels",
				s.name, master["port"], master["flags"], master["num-other-sentinels"])
		}
		g.primary = g.servers[named]
		replicas, err := s.client.Replicas(ctx, masterName).Result()
		if err != nil || len(replicas) != 2 || replicas[0]["flags"] != "slave" || replicas[1]["flags"] != "slave" {
			return errors.Join(fmt.Errorf("%s does not see two sound replicas", s.name), err)
		}
	}
	return g.replicating(ctx)
}

func (g *redisGroup) replicating(ctx context.Context) error {
	info, err := g.primary.client.Info(ctx, "replication").Result()
	if err != nil || strings.Count(info, "state=online") != 2 {
		return errors.Join(fmt.Errorf("%s does not have two replicas online", g.primary.name), err)
	}
	for _, replica := range g.replicas() {
		if info := replica.client.InfoMap(ctx, "replication"); info.Item("Replication", "master_link_status") != "up" {
			return errors.Join(fmt.Errorf("%s is not in step with its primary", replica.name), info.Err())
		}
	}
	return nil
}
