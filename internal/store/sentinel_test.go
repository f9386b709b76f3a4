package store

import (
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestASentinelFailoverLosesNoAcknowledgedJob(t *testing.T) {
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
			d := deploy(t, Config{URL: g.URL})
			same(t, "topology and replicas", [2]any{d.Health().Topology, d.Health().Replicas}, [2]any{"sentinel", 1})
			p := d.produce(t, job.Default)
			p.awaitMore(t)
			fault(t, g, p)
			testbed.Eventually(t, "a new primary", func() bool { return d.shards[0].link.Load().address != g.Servers[0].Address })
			p.awaitMore(t)
			d.kept(p.stop())
			d.hearsWakeups(t, job.Default)
			same(t, "replicas afterwards", d.Health().Replicas, 1)
		})
	}
}

func TestSentinelWithTLSPasswordsAndADatabase(t *testing.T) {
	t.Parallel()
	certs := testbed.NewCerts(t)
	g := testbed.Security{Certs: &certs, Password: "hunter2", SentinelPassword: "watcher"}.Sentinel(t)
	with := func(from, to string) Config {
		return Config{URL: strings.Replace(g.URL, from, to, 1), TLS: certs.Client(t)}
	}

	for _, sentinel := range g.Sentinels {
		command := []any{"acl", "setuser", "ninesharp"}
		for rule := range strings.FieldsSeq(documentedRules(t, "sentinel")) {
			command = append(command, rule)
		}
		sentinel.Do(command...)
	}

	d := deploy(t, with("/jobs?sentinel_password=watcher", "/jobs/3?sentinel_username=ninesharp&sentinel_password=hunter2"))
	d.kept([]int64{d.insist(t).ID})
	d.hearsWakeups(t, job.Default)
	same(t, "databases in use", [2]bool{g.Servers[0].Info("db0") != "", g.Servers[0].Info("db3") != ""}, [2]bool{false, true})

	refusesToOpen(t, with("=watcher", "=hunter2"), "?sentinel_password=")
	refusesToOpen(t, with(":hunter2@", ":hunter2x@"), "wrong or missing credentials")
	refusesToOpen(t, with("/jobs", "/other"), `no primary called "other"`)
	refusesToOpen(t, Config{URL: "rediss://:watcher@" + g.Sentinels[0].Address, TLS: certs.Client(t)}, "this is a sentinel")
}
