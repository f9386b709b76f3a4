package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestAnEvictionPolicyThatCouldDropJobsIsRefusedEvenWithoutCONFIG(t *testing.T) {
	t.Parallel()
	const noConfig = `rename-command CONFIG ""`
	refusesToOpen(t, Config{URL: testbed.StartRedis(t, noConfig, "maxmemory-policy allkeys-lru").URL}, "allkeys-lru, so Redis would drop jobs to make room: set it to noeviction")

	d := deploy(t, Config{URL: testbed.StartRedis(t, noConfig, "maxmemory-policy volatile-lru", "appendonly yes").URL})
	d.insist(t, func(s *Submission) { s.Key, s.Expiry = "k", &When{After: time.Hour} })
	d.leaseOne()
	same(t, "no key is volatile", strings.Contains(d.client.Info(d.ctx, "keyspace").Val(), "expires=0"), true)
	same(t, "warnings", len(d.Health().Warnings), 0)
}

func TestRiskySettingsAreLoggedOnce(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t)
	d := deploy(t, Config{URL: server.URL, Shards: 2})
	server.Do("config", "set", "maxmemory-policy", "allkeys-lfu")
	testbed.Eventually(t, "a warning", func() bool { return d.log.count("set it to noeviction") > 0 })
	same(t, "warnings of persistence", d.log.count("set appendonly yes"), 1)

	blind := deploy(t, Config{URL: testbed.StartRedis(t, `rename-command INFO ""`).URL})
	blind.insist(t)
	same(t, "warnings of INFO", blind.log.count("Redis denies INFO"), 1)
}

func TestOpenFailsAtOnceOnWhatWaitingCannotMend(t *testing.T) {
	t.Parallel()
	certs := testbed.NewCerts(t)
	secured := testbed.Security{Certs: &certs, Password: "right"}.StartRedis(t)
	refusesToOpen(t, Config{URL: "rediss://:hunter2@" + secured.Address, TLS: certs.Client(t)}, "wrong or missing credentials")
	refusesToOpen(t, Config{URL: "rediss://" + secured.Address, TLS: certs.Client(t)}, "wrong or missing credentials")
	refusesToOpen(t, Config{URL: secured.URL}, "certificate")

	primary := testbed.StartRedis(t, `rename-command WAIT ""`)
	replica := testbed.StartRedis(t, "replicaof 127.0.0.1 "+primary.Port)
	primary.AwaitReplicas(1)
	refusesToOpen(t, Config{URL: replica.URL}, "give its primary, "+primary.Address)
	refusesToOpen(t, Config{URL: primary.URL}, "--replicas 0")
	refusesToOpen(t, Config{URL: primary.URL + "/99"}, "out of range")
	refusesToOpen(t, Config{URL: "redis+cluster://" + primary.Address}, "leave +cluster out")
	refusesToOpen(t, Config{URL: "redis+sentinel://" + primary.Address + "/jobs"}, "not a sentinel")

	err := parseInfo("redis_version:6.2.14\r\n").unfit(single)
	same(t, "an old server is refused", err != nil && strings.Contains(err.Error(), "Redis 6.2.14: ninesharp needs Redis 7.0"), true)
}

func TestOpenWaitsForRedis(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t)
	server.Kill()
	ctx, cancel := context.WithTimeout(t.Context(), 3*startPause)
	defer cancel()
	_, err := Open(ctx, Config{URL: server.URL})
	same(t, "it gives up with its context", errors.Is(err, context.DeadlineExceeded), true)

	log, opened := &logBook{}, make(chan error, 1)
	go func() {
		s, err := Open(t.Context(), Config{URL: server.URL, Logger: log.logger()})
		if err == nil {
			err = s.Close()
		}
		opened <- err
	}()
	testbed.Eventually(t, "a word in the log", func() bool { return log.count("waiting for Redis") > 0 })
	server.Restart()
	same(t, "error", <-opened, nil)
}

func TestARedisThatComesBackEmptyIsReportedAndUsed(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t)
	d := deploy(t, Config{URL: server.URL, Shards: 2})
	server.Kill()
	testbed.Eventually(t, "Redis to be missed", func() bool { return !d.Health().Reachable })
	server.Restart()
	testbed.Eventually(t, "the loss to be logged", func() bool { return d.log.count("come back empty") == 2 && d.Health().Reachable })
	d.hearsWakeups(t, job.Default)
	refusesToOpen(t, Config{URL: server.URL, Shards: 1}, "has 2 shards, not 1")

	server.Do("hset", d.shards[0].prefix+"shard", "format", format+1)
	testbed.Eventually(t, "a newer format to stop the node's calls", func() bool {
		return errors.Is(errorOf(d.Stats(d.ctx)), job.ErrUnavailable)
	})
}

// documentedRules returns the ACL rules in the manual that have some text, with hunter2 for a password.
func documentedRules(t *testing.T, with string) string {
	t.Helper()
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "redis.md"))
	if err != nil {
		t.Fatal(err)
	}
	rules := regexp.MustCompile(`on >PASSWORD .*` + with + `.*`).Find(manual)
	return strings.Replace(string(rules), "PASSWORD", "hunter2", 1)
}

func TestTheDocumentedACLRulesAreEnough(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t, "user ninesharp "+documentedRules(t, "~ninesharp"))
	testbed.StartRedis(t, "replicaof 127.0.0.1 "+server.Port)
	server.AwaitReplicas(1)
	url := "redis://ninesharp:hunter2@" + server.Address + "/1"

	d := deploy(t, Config{URL: url, Retention: time.Millisecond})
	same(t, "replicas", d.Health().Replicas, 1)
	d.now = time.Now()
	d.putSchedules("s", 1, d.now.Add(-time.Minute))
	d.fire(d.take(1), nil)
	d.hearsWakeups(t, job.Default)
	d.insist(t)
	d.succeed(d.lease(10)...)
	d.sweep()
	d.ok(d.Ping(d.ctx))
	same(t, "denials", len(server.Do("acl", "log").Val().([]any)), 0)
	refusesToOpen(t, Config{URL: url, Namespace: "other"}, "needs the keys ~other:*")
}
