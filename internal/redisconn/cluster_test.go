package redisconn_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/redisconn"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestCluster_KeepsTenantsApartWhateverTheirNames(t *testing.T) {
	t.Parallel()
	certs := testbed.NewCerts(t)
	g := testbed.Security{Certs: &certs, Password: "hunter2"}.Cluster(t, 0)
	f := storetest.NewOnRedisClock(t, store.Config{URL: g.URL, TLS: certs.Client(t)})
	woken := f.Wakeups("woken")
	storetest.Equal(t, "shards", len(f.Shards()), 16)
	for tag, slot := range redisconn.HashSlots() {
		storetest.Equal(t, "slot of "+tag, any(slot), g.Servers[0].Do("cluster", "keyslot", tag).Val())
	}

	names := []string{"{a}", "a}b", "a:b", "a", "{", "}{"}
	for i := range 40 {
		names = append(names, fmt.Sprint("t", i))
	}
	for _, name := range names {
		answer := f.SubmitWhenAvailable(t, storetest.Tenant(name), storetest.Key("{k}"))
		if answer.Duplicate {
			t.Fatalf("the key of tenant %q found job %d of tenant %q", name, answer.ID, f.Job(answer.ID).Tenant)
		}
		storetest.Equal(t, "tenant", f.Job(answer.ID).Tenant, name)
	}
	f.SucceedAll()
	storetest.Equal(t, "counts", f.Counts(), job.Counts{Succeeded: int64(len(names))})
	for _, name := range names[:3] {
		f.AwaitWakeup(t, woken, name, "woken")
	}
	for _, server := range g.Servers {
		shards := 0
		for _, sh := range f.Shards() {
			if sh.Primary().Options().Addr == server.Address && storetest.JobsOn(server, sh) > 0 {
				shards++
			}
		}
		storetest.AtLeast(t, "shards with jobs on "+server.Address, shards, 4)
	}
	refusesToOpen(t, store.Config{URL: g.Servers[0].URL, TLS: certs.Client(t)}, "redis+cluster://")
	refusesToOpen(t, store.Config{URL: g.URL, TLS: certs.Client(t), Shards: 8}, "has 16 shards, not 8")
}

func TestCluster_AFailoverLosesNoAcknowledgedJob(t *testing.T) {
	t.Parallel()
	g := testbed.Cluster(t, 2)
	first := g.Servers[0]
	f := storetest.NewOnRedisClock(t, store.Config{URL: "redis+cluster://" + first.Address, Shards: 4}) // the only server named is the one that fails
	woken := f.Wakeups("woken")
	storetest.Equal(t, "replicas", f.Health().Replicas, 1)
	names := []string{"a", "b", "c", "d", "e", "f", "g", "h"}
	onFirst := func(name string) bool { return f.ShardOfTenant(name).Primary().Options().Addr == first.Address }
	moved := names[slices.IndexFunc(names, onFirst)]

	p := produce(t, f, names...)
	p.awaitMore(t)
	first.Freeze()
	p.awaitFailover(t, g.Servers[3], g.Servers[6])
	storetest.NotEqual(t, "the primary after the failover", f.ShardOfTenant(moved).Primary().Options().Addr, first.Address)
	first.Thaw()
	p.awaitMore(t)
	wantKept(f, p.stop())
	f.AwaitWakeup(t, woken, moved, "woken")
}

func TestCluster_AShardWhoseSlotIsBeingMovedWaitsAndIsNotDamaged(t *testing.T) {
	t.Parallel()
	g := testbed.Cluster(t, 0)
	f := storetest.NewOnRedisClock(t, store.Config{URL: g.URL, Shards: 1})
	ids := []int64{f.SubmitWhenAvailable(t).ID}
	sh := f.Shards()[0]
	slot := g.Servers[0].Do("cluster", "keyslot", storetest.MetadataKey(sh)).Val()
	owner := slices.IndexFunc(g.Servers, func(s *testbed.RedisServer) bool { return s.Address == sh.Primary().Options().Addr })
	from, to := g.Servers[owner], g.Servers[(owner+1)%len(g.Servers)]
	move := func(keys ...any) {
		from.Do(append([]any{"migrate", "127.0.0.1", to.Port, "", 0, 60_000, "keys"}, keys...)...)
	}
	to.Do("cluster", "setslot", slot, "importing", from.Do("cluster", "myid").Val())
	from.Do("cluster", "setslot", slot, "migrating", to.Do("cluster", "myid").Val())
	move(storetest.RowsKey(sh))

	_, err := f.TrySubmit()
	storetest.ErrorIs(t, "a submit during the move", err, job.ErrUnavailable)
	move(from.Do("cluster", "getkeysinslot", slot, 100).Val().([]any)...)
	for _, server := range []*testbed.RedisServer{to, from} {
		server.Do("cluster", "setslot", slot, "node", to.Do("cluster", "myid").Val())
	}
	wantKept(f, append(ids, f.SubmitWhenAvailable(t).ID))
	storetest.Equal(t, "counts", f.Counts(), job.Counts{Waiting: 2, Due: 2})
}
