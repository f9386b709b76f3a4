package store

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestAClusterKeepsTenantsApartWhateverTheirNames(t *testing.T) {
	t.Parallel()
	certs := testbed.NewCerts(t)
	g := testbed.Security{Certs: &certs, Password: "hunter2"}.Cluster(t, 0)
	d := deploy(t, Config{URL: g.URL, TLS: certs.Client(t)})
	same(t, "shards", len(d.Shards()), 16)
	for _, tag := range hashTags {
		same(t, "slot of "+tag, any(ringPosition(tag)), g.Servers[0].Do("cluster", "keyslot", tag).Val())
	}

	names := []string{"{a}", "a}b", "a:b", "a", "{", "}{"}
	for i := range 40 {
		names = append(names, fmt.Sprint("t", i))
	}
	for _, name := range names {
		answer := d.insist(t, tenant(name), func(s *Submission) { s.Key = "{k}" })
		same(t, "duplicate for "+name, answer.Duplicate, false)
		same(t, "tenant", d.get(answer.ID).Tenant, name)
	}
	for leases := d.lease(100); len(leases) > 0; leases = d.lease(100) {
		d.succeed(leases...)
	}
	same(t, "counts", d.counts(), job.Counts{Succeeded: int64(len(names))})
	for _, name := range names[:3] {
		d.hearsWakeups(t, name)
	}
	for _, server := range g.Servers {
		same(t, "a primary holds jobs", len(server.Do("keys", "*:jobs").Val().([]any)) >= 4, true)
	}
	refusesToOpen(t, Config{URL: g.Servers[0].URL, TLS: certs.Client(t)}, "redis+cluster://")
	refusesToOpen(t, Config{URL: g.URL, TLS: certs.Client(t), Shards: 8}, "has 16 shards, not 8")
}

func TestAClusterFailoverLosesNoAcknowledgedJob(t *testing.T) {
	t.Parallel()
	g := testbed.Cluster(t, 2)
	first := g.Servers[0]
	d := deploy(t, Config{URL: "redis+cluster://" + first.Address, Shards: 4}) // the only server named is the one that fails
	same(t, "replicas", d.Health().Replicas, 1)
	names := []string{"a", "b", "c", "d", "e", "f", "g", "h"}
	onFirst := func(name string) bool { return d.shardOfTenant(name).link.Load().address == first.Address }
	moved := names[slices.IndexFunc(names, onFirst)]

	p := d.produce(t, names...)
	p.awaitMore(t)
	first.Freeze()
	p.awaitFailover(t, g.Servers[3], g.Servers[6])
	same(t, "still on the frozen primary", onFirst(moved), false)
	first.Thaw()
	p.awaitMore(t)
	d.kept(p.stop())
	d.hearsWakeups(t, moved)
}

func TestAClusterNodesAddressIsRead(t *testing.T) {
	t.Parallel()
	for field, want := range map[string]string{
		"10.0.0.1:6379@16379":                       "10.0.0.1:6379",
		"10.0.0.1:6379@16379,a.example":             "a.example:6379",
		"10.0.0.1:6379@16379,,tls-port=0,shard-id=": "10.0.0.1:6379",
		"fd00::1:6379@16379":                        "[fd00::1]:6379",
		":6379@16379":                               "asked:1",
	} {
		same(t, field, nodeAddress(field, "asked:1"), want)
	}
}

func TestAShardWhoseSlotIsBeingMovedWaitsAndIsNotDamaged(t *testing.T) {
	t.Parallel()
	g := testbed.Cluster(t, 0)
	d := deploy(t, Config{URL: g.URL, Shards: 1})
	ids := []int64{d.insist(t).ID}
	sh, slot := d.shards[0], ringPosition(hashTags[0])
	owner := slices.IndexFunc(g.Servers, func(s *testbed.RedisServer) bool { return s.Address == sh.link.Load().address })
	from, to := g.Servers[owner], g.Servers[(owner+1)%len(g.Servers)]
	move := func(keys ...any) {
		from.Do(append([]any{"migrate", "127.0.0.1", to.Port, "", 0, 60_000, "keys"}, keys...)...)
	}
	to.Do("cluster", "setslot", slot, "importing", from.Do("cluster", "myid").Val())
	from.Do("cluster", "setslot", slot, "migrating", to.Do("cluster", "myid").Val())
	move(sh.prefix + "payloads")

	_, err := d.offer()
	same(t, fmt.Sprint("unavailable during the move: ", err), errors.Is(err, job.ErrUnavailable), true)
	move(from.Do("cluster", "getkeysinslot", slot, 100).Val().([]any)...)
	for _, server := range []*testbed.RedisServer{to, from} {
		server.Do("cluster", "setslot", slot, "node", to.Do("cluster", "myid").Val())
	}
	d.kept(append(ids, d.insist(t).ID))
	same(t, "counts", d.counts(), job.Counts{Waiting: 2, Due: 2})
}
