package dispatcher_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

// waitsOutAnOutage is a lease that no test outlasts.
const waitsOutAnOutage = time.Hour

func primaryOf(g *testbed.RedisGroup, sh *store.Shard) *testbed.RedisServer {
	return g.Servers[slices.IndexFunc(g.Servers, func(s *testbed.RedisServer) bool { return s.Address == sh.Primary().Options().Addr })]
}

func TestRedisCluster_OnlyTheTenantsOfAStoppedPrimaryWait(t *testing.T) {
	t.Parallel()
	g := testbed.Cluster(t, 0)
	f := newFixtureOn(t, store.Config{URL: g.URL, Shards: 2}, testbed.NATS(t), 1)
	healthy, away := f.TenantIn(0), f.TenantIn(1)
	stopped := primaryOf(g, f.Shards()[1])
	storetest.NotEqual(t, "the other shard's primary", primaryOf(g, f.Shards()[0]), stopped)

	started, finish := make(chan struct{}), make(chan struct{})
	f.work(func(_ context.Context, j *rawJob) error {
		if j.Tenant == away {
			close(started)
			<-finish
		}
		return nil
	}, worker.Lease(waitsOutAnOutage))
	caught := f.SubmitWhenAvailable(t, storetest.Tenant(away), maxAttempts(1)).ID
	receive(t, "a job of the shard that will stop", started)
	stopped.Freeze()
	close(finish)

	for range 20 {
		id := f.SubmitOne(storetest.Tenant(healthy), maxAttempts(1))
		storetest.Equal(t, "a job of the other shard", f.awaitFinished(id).State, job.Succeeded)
	}
	f.SubmitOne(storetest.Tenant(healthy), storetest.Queue("http"))
	f.LeaseOne("http")

	stopped.Thaw()
	testbed.Eventually(t, "the report made during the outage to count", func() bool {
		j, err := f.Get(f.Ctx, caught)
		return err == nil && j.State == job.Succeeded
	})
}

func TestRedisCluster_AShardThatIsMovedUnderLoadRunsEachJobOnce(t *testing.T) {
	t.Parallel()
	g := testbed.Cluster(t, 0)
	f := newFixtureOn(t, store.Config{URL: g.URL, Shards: 2}, testbed.NATS(t), 1)
	f.SubmitWhenAvailable(t)
	const jobs = 10_000
	ids := f.submitEach(jobs-1, func(i int, s *store.Submission) { s.Tenant = f.TenantIn(i % 2) })
	var log runLog
	moving := make(chan struct{})
	f.work(func(ctx context.Context, j *rawJob) error {
		if j.ID > ids[jobs/10] {
			<-moving // so that most jobs are left for the move
		}
		return log.handle(ctx, j)
	}, worker.Lease(waitsOutAnOutage))
	testbed.Eventually(t, "jobs to run", func() bool { return len(log.jobs()) > 0 })

	sh := f.Shards()[0]
	from := primaryOf(g, sh)
	to := g.Servers[(slices.Index(g.Servers, from)+1)%len(g.Servers)]
	slot, toID := from.Do("cluster", "keyslot", storetest.MetadataKey(sh)).Val(), to.Do("cluster", "myid").Val()
	to.Do("cluster", "setslot", slot, "importing", from.Do("cluster", "myid").Val())
	from.Do("cluster", "setslot", slot, "migrating", toID)
	close(moving)
	for {
		keys, _ := from.Do("cluster", "getkeysinslot", slot, 5).Slice()
		if len(keys) == 0 {
			break
		}
		from.Do(append([]any{"migrate", "127.0.0.1", to.Port, "", 0, 60_000, "keys"}, keys...)...)
	}
	to.Do("cluster", "setslot", slot, "node", toID)
	from.Do("cluster", "setslot", slot, "node", toID)

	f.awaitSucceeded(jobs)
	log.wantOnceEach(t, jobs)
	f.Audit()
}
