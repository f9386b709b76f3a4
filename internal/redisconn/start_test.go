package redisconn_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/redisconn"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// refusesToOpen checks that Open fails without waiting, with some text in its error but not the password hunter2.
func refusesToOpen(t *testing.T, config store.Config, want string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	s, err := store.Open(ctx, config)
	switch {
	case err == nil:
		s.Close()
		t.Errorf("it opened, want a refusal with %q", want)
	case ctx.Err() != nil:
		t.Errorf("it waited and got %v, want a refusal with %q", err, want)
	case !strings.Contains(err.Error(), want):
		t.Errorf("got %v, want a refusal with %q", err, want)
	case strings.Contains(err.Error(), "hunter2"):
		t.Errorf("the refusal quotes the password: %v", err)
	}
}

func TestOpen_AnEvictionPolicyThatCouldDropJobsIsRefusedEvenWithoutCONFIG(t *testing.T) {
	t.Parallel()
	const noConfig = `rename-command CONFIG ""`
	refusesToOpen(t, store.Config{URL: testbed.StartRedis(t, noConfig, "maxmemory-policy allkeys-lru").URL}, "allkeys-lru, so Redis would drop jobs to make room: set it to noeviction")

	f := storetest.NewOnRedisClock(t, store.Config{URL: testbed.StartRedis(t, noConfig, "maxmemory-policy volatile-lru", "appendonly yes").URL})
	f.SubmitWhenAvailable(t, storetest.Key("k"), storetest.ExpiresAfter(time.Hour))
	f.LeaseOne()
	storetest.Contains(t, "the keyspace, where no key may be volatile", f.Redis().Info(f.Ctx, "keyspace").Val(), "expires=0")
	storetest.Empty(t, "warnings", f.Health().Warnings)
}

func TestHealth_RiskySettingsAreLoggedOnce(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t)
	f := storetest.NewOnRedisClock(t, store.Config{URL: server.URL, Shards: 2})
	server.Do("config", "set", "maxmemory-policy", "allkeys-lfu")
	testbed.Eventually(t, "a warning", func() bool { return f.Log.Count("set it to noeviction") > 0 })
	storetest.Equal(t, "warnings of persistence", f.Log.Count("set appendonly yes"), 1)

	blind := storetest.NewOnRedisClock(t, store.Config{URL: testbed.StartRedis(t, `rename-command INFO ""`).URL})
	blind.SubmitWhenAvailable(t)
	storetest.Equal(t, "warnings of INFO", blind.Log.Count("Redis denies INFO"), 1)
}

func TestOpen_FailsAtOnceOnWhatWaitingCannotMend(t *testing.T) {
	t.Parallel()
	certs := testbed.NewCerts(t)
	secured := testbed.Security{Certs: &certs, Password: "right"}.StartRedis(t)
	refusesToOpen(t, store.Config{URL: "rediss://:hunter2@" + secured.Address, TLS: certs.Client(t)}, "wrong or missing credentials")
	refusesToOpen(t, store.Config{URL: "rediss://" + secured.Address, TLS: certs.Client(t)}, "wrong or missing credentials")
	refusesToOpen(t, store.Config{URL: secured.URL}, "certificate")

	primary := testbed.StartRedis(t, `rename-command WAIT ""`)
	replica := testbed.StartRedis(t, "replicaof 127.0.0.1 "+primary.Port)
	primary.AwaitReplicas(1)
	refusesToOpen(t, store.Config{URL: replica.URL}, "give its primary, "+primary.Address)
	refusesToOpen(t, store.Config{URL: primary.URL}, "--replicas 0")
	refusesToOpen(t, store.Config{URL: primary.URL + "/99"}, "out of range")
	refusesToOpen(t, store.Config{URL: "redis+cluster://" + primary.Address}, "leave +cluster out")
	refusesToOpen(t, store.Config{URL: "redis+sentinel://" + primary.Address + "/jobs"}, "not a sentinel")
}

func TestOpen_WaitsForRedis(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t)
	server.Kill()
	ctx, cancel := context.WithTimeout(t.Context(), 3*redisconn.StartPause)
	defer cancel()
	_, err := store.Open(ctx, store.Config{URL: server.URL})
	storetest.ErrorIs(t, "it gives up with its context", err, context.DeadlineExceeded)

	log := &storetest.Log{}
	opened := make(chan error, 1)
	go func() {
		s, err := store.Open(t.Context(), store.Config{URL: server.URL, Logger: slog.New(slog.NewTextHandler(log, nil))})
		if err == nil {
			err = s.Close()
		}
		opened <- err
	}()
	testbed.Eventually(t, "a word in the log", func() bool { return log.Count("waiting for Redis") > 0 })
	server.Restart()
	storetest.Equal(t, "error", <-opened, nil)
}

func TestHealth_ARedisThatComesBackEmptyIsReportedAndUsed(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t)
	f := storetest.NewOnRedisClock(t, store.Config{URL: server.URL, Shards: 2})
	woken := f.Wakeups("woken")
	server.Kill()
	testbed.Eventually(t, "Redis to be missed", func() bool { return !f.Health().Reachable })
	server.Restart()
	testbed.Eventually(t, "the loss to be logged", func() bool { return f.Log.Count("come back empty") == 2 && f.Health().Reachable })
	f.AwaitWakeup(t, woken, job.Default, "woken")
	refusesToOpen(t, store.Config{URL: server.URL, Shards: 1}, "has 2 shards, not 1")

	server.Do("hset", storetest.MetadataKey(f.Shards()[0]), "format", 1000)
	testbed.Eventually(t, "a newer format to stop the node's calls", func() bool {
		return errors.Is(storetest.ErrorOf(f.Stats(f.Ctx)), job.ErrUnavailable)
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

func TestACL_TheDocumentedRulesAreEnough(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t, "user ninesharp "+documentedRules(t, "~ninesharp"))
	testbed.StartRedis(t, "replicaof 127.0.0.1 "+server.Port)
	server.AwaitReplicas(1)
	url := "redis://ninesharp:hunter2@" + server.Address + "/1"

	f := storetest.NewOnRedisClock(t, store.Config{URL: url, Retention: time.Millisecond})
	storetest.Equal(t, "replicas", f.Health().Replicas, 1)
	woken := f.Wakeups("woken")
	f.AddSchedules("s", 1, f.Now.Add(-time.Minute))
	f.Fire(f.TakeDue(1))
	f.AwaitWakeup(t, woken, job.Default, "woken")
	f.SubmitWhenAvailable(t)
	f.Succeed(f.LeaseUpTo(10)...)
	f.SweepAll()
	f.Must(f.Ping(f.Ctx))
	storetest.Empty(t, "denials", server.Do("acl", "log").Val().([]any))
	refusesToOpen(t, store.Config{URL: url, Namespace: "other"}, "needs the keys ~other:*")
}

func TestOpen_RefusesWhatItCannotUse(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		f := storetest.NewSharded(t, url, 4)
		refusesToOpen(t, store.Config{URL: url, Shards: 2}, "has 4 shards, not 2")
		refusesToOpen(t, store.Config{URL: url, Namespace: "a{b}"}, "namespace")
		refusesToOpen(t, store.Config{URL: "redis://u:hunter2/x@host"}, "expected a Redis URL")
		f.Must(f.Redis().HSet(f.Ctx, storetest.MetadataKey(f.Shards()[0]), "format", 3).Err())
		refusesToOpen(t, store.Config{URL: url}, "format 3")
	})
}
