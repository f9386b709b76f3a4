package redisconn_test

import (
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestSentinel_AFailoverLosesNoAcknowledgedJob(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(t *testing.T, g *testbed.RedisGroup, p *producer){
		"the primary's machine dies": func(t *testing.T, g *testbed.RedisGroup, p *producer) {
			g.Servers[0].Kill()
			g.Sentinels[0].Kill()
			p.awaitFailover(t, g.Servers[1:]...)
		},
		"the primary's machine is frozen and thawed": func(t *testing.T, g *testbed.RedisGroup, p *producer) {
			g.Servers[0].Freeze()
			g.Sentinels[0].Freeze()
			p.awaitFailover(t, g.Servers[1:]...)
			g.Servers[0].Thaw()
			g.Sentinels[0].Thaw()
		},
		"an operator replaces a healthy primary": func(t *testing.T, g *testbed.RedisGroup, _ *producer) {
			testbed.Eventually(t, "the failover to begin", func() bool {
				return g.Sentinels[2].Try("sentinel", "failover", testbed.SentinelMaster).Err() == nil
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := testbed.Sentinel(t)
			f := storetest.NewOnRedisClock(t, store.Config{URL: g.URL})
			woken := f.Wakeups("woken")
			storetest.Equal(t, "topology", f.Health().Topology, "sentinel")
			storetest.Equal(t, "replicas", f.Health().Replicas, 1)
			p := produce(t, f, job.Default)
			p.awaitMore(t)
			fault(t, g, p)
			testbed.Eventually(t, "a new primary", func() bool { return f.Shards()[0].Primary().Options().Addr != g.Servers[0].Address })
			p.awaitMore(t)
			wantKept(f, p.stop())
			f.AwaitWakeup(t, woken, job.Default, "woken")
			storetest.Equal(t, "replicas afterwards", f.Health().Replicas, 1)
		})
	}
}

func TestSentinel_WorksWithTLSPasswordsAndADatabase(t *testing.T) {
	t.Parallel()
	certs := testbed.NewCerts(t)
	g := testbed.Security{Certs: &certs, Password: "hunter2", SentinelPassword: "watcher"}.Sentinel(t)
	with := func(from, to string) store.Config {
		return store.Config{URL: strings.Replace(g.URL, from, to, 1), TLS: certs.Client(t)}
	}

	for _, sentinel := range g.Sentinels {
		command := []any{"acl", "setuser", "ninesharp"}
		for rule := range strings.FieldsSeq(documentedRules(t, "sentinel")) {
			command = append(command, rule)
		}
		sentinel.Do(command...)
	}

	f := storetest.NewOnRedisClock(t, with("/jobs?sentinel_password=watcher", "/jobs/3?sentinel_username=ninesharp&sentinel_password=hunter2"))
	woken := f.Wakeups("woken")
	wantKept(f, []int64{f.SubmitWhenAvailable(t).ID})
	f.AwaitWakeup(t, woken, job.Default, "woken")
	storetest.Equal(t, "database 0", g.Servers[0].Info("db0"), "")
	storetest.Contains(t, "database 3", g.Servers[0].Info("db3"), "keys=")

	refusesToOpen(t, with("=watcher", "=hunter2"), "?sentinel_password=")
	refusesToOpen(t, with(":hunter2@", ":hunter2x@"), "wrong or missing credentials")
	refusesToOpen(t, with("/jobs", "/other"), `no primary called "other"`)
	refusesToOpen(t, store.Config{URL: "rediss://:watcher@" + g.Sentinels[0].Address, TLS: certs.Client(t)}, "this is a sentinel")
}
