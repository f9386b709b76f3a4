package redisconn_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// replicated returns a primary and its two replicas, which nothing ever promotes.
func replicated(t *testing.T) (primary *testbed.RedisServer, replicas [2]*testbed.RedisServer) {
	t.Helper()
	primary = testbed.StartRedis(t)
	for i := range replicas {
		replicas[i] = testbed.StartRedis(t, "replicaof 127.0.0.1 "+primary.Port)
	}
	primary.AwaitReplicas(len(replicas))
	return primary, replicas
}

// allUnavailable makes the calls side by side, since each takes its full time.
func allUnavailable(t *testing.T, calls map[string]func() error) {
	t.Helper()
	var calling sync.WaitGroup
	for name, call := range calls {
		calling.Go(func() {
			err := call()
			if !errors.Is(err, job.ErrUnavailable) {
				t.Errorf("%s: got %v, want unavailable", name, err)
			}
		})
	}
	calling.Wait()
}

func TestReplicas_APrimaryCutOffFromItsReplicasAcknowledgesNothing(t *testing.T) {
	t.Parallel()
	primary, replicas := replicated(t)
	f := storetest.NewOnRedisClock(t, store.Config{URL: primary.URL})
	ids := []int64{f.SubmitWhenAvailable(t).ID, f.SubmitWhenAvailable(t).ID, f.SubmitWhenAvailable(t).ID, f.SubmitWhenAvailable(t).ID}
	leases := f.LeaseUpTo(2)
	replicas[0].Freeze()
	f.SubmitWhenAvailable(t) // two of three are a majority

	replicas[1].Freeze()
	allUnavailable(t, map[string]func() error{
		"submit": func() error { return storetest.ErrorOf(f.TrySubmit()) },
		"cancel": func() error { return f.Cancel(f.Ctx, ids[2], true) },
		"edit":   func() error { return storetest.ErrorOf(f.Edit(f.Ctx, ids[3], store.Edit{MaxAttempts: 3})) },
		"lease": func() error {
			return storetest.ErrorOf(f.Lease(f.Ctx, store.LeaseRequest{Worker: "w", Queues: []string{job.Default}, Count: 1, Length: storetest.LeaseLength}))
		},
		"sync": func() error {
			_, _, err := f.Sync(storetest.NewSync("w", 1), storetest.SyncBytes)
			return err
		},
		"renew": func() error { return storetest.ErrorOf(f.Renew(f.Ctx, leases[0].Number, time.Minute)) },
		"report": func() error {
			return storetest.ErrorOf(f.Finish(f.Ctx, []job.Report{storetest.ReportOf(leases[1], job.OutcomeSucceeded)}))
		},
		"cap": func() error { return storetest.ErrorOf(f.ChangeTenant(f.Ctx, "acme", storetest.MaxRunning(1))) },
	})
	storetest.Equal(t, "a read", f.Job(ids[0]).ID, ids[0])
	replicas[0].Thaw()
	f.SubmitWhenAvailable(t)
}

func TestReplicas_ARepeatIsNotAcknowledgedUntilAMajorityHasTheChange(t *testing.T) {
	t.Parallel()
	primary, replicas := replicated(t)
	noWait := storetest.NewOnRedisClock(t, store.Config{URL: primary.URL, Replicas: new(0)}) // its changes are like those of a call that was never confirmed
	one, other := storetest.NewOnRedisClock(t, store.Config{URL: primary.URL}), storetest.NewOnRedisClock(t, store.Config{URL: primary.URL})
	keyed := storetest.Key("k")
	cancelled := noWait.SubmitWhenAvailable(t).ID
	for _, replica := range replicas {
		replica.Freeze()
	}
	noWait.SubmitWhenAvailable(t, keyed)
	noWait.Must(noWait.Cancel(noWait.Ctx, cancelled, false))
	allUnavailable(t, map[string]func() error{
		"submit": func() error { return storetest.ErrorOf(one.TrySubmit(keyed)) },
		// Its script writes nothing, so from Redis 7.2 a bare WAIT would pass.
		"cancel": func() error { return other.Cancel(other.Ctx, cancelled, false) },
	})

	replicas[0].Thaw()
	if answer := one.SubmitWhenAvailable(t, keyed); !answer.Duplicate {
		t.Fatalf("the repeat got %+v, want a duplicate", answer)
	}
	storetest.Equal(t, "jobs on the replica", storetest.JobsOn(replicas[0], one.Shards()[0]), 2)
}

func TestReplicas_TheMajorityIsOfTheMostServersThatTheShardHasHad(t *testing.T) {
	t.Parallel()
	primary := testbed.StartRedis(t)
	f := storetest.NewOnRedisClock(t, store.Config{URL: primary.URL})
	f.SubmitWhenAvailable(t)
	storetest.Equal(t, "WAITs on a lone server", primary.Info("cmdstat_wait"), "")

	replica := testbed.StartRedis(t, "replicaof 127.0.0.1 "+primary.Port)
	testbed.Eventually(t, "the replica to count", func() bool { return f.Health().Replicas == 1 })
	replica.Kill()
	testbed.Eventually(t, "the primary to miss it", func() bool { return primary.Info("connected_slaves") == "0" })
	later := storetest.NewOnRedisClock(t, store.Config{URL: primary.URL})
	_, err := later.TrySubmit()
	storetest.Contains(t, "the refusal of a node that never saw the replica", fmt.Sprint(err), "and 1 must; see --replicas")
	storetest.NewOnRedisClock(t, store.Config{URL: primary.URL, Replicas: new(0)}).SubmitWhenAvailable(t)

	primary.Do("hset", storetest.MetadataKey(f.Shards()[0]), "servers", 1) // as docs/redis.md tells an operator to
	later.SubmitWhenAvailable(t)
}

func TestReplicas_NumbersThatAFailoverLostAreNotGivenOutAgain(t *testing.T) {
	t.Parallel()
	primary, replicas := replicated(t)
	old := storetest.New(t, primary.URL)
	old.SubmitWhenAvailable(t)
	promoted := replicas[0]
	testbed.Eventually(t, "the replica to have the job", func() bool { return storetest.JobsOn(promoted, old.Shards()[0]) == 1 })
	promoted.Do("replicaof", "no", "one")
	highest := old.SubmitN(500)[499]
	for _, lease := range old.LeaseUpTo(500) {
		highest = max(highest, lease.Number)
	}
	primary.Kill()

	// The numbers of a burst run ahead of the clock by 1 ms for every 128. No failover is that quick.
	f := storetest.NewAt(t, store.Config{URL: promoted.URL, Replicas: new(0)}, old.Now.Add(10*time.Millisecond))
	storetest.Equal(t, "jobs that the new primary has", f.Counts().Waiting, 1)
	storetest.Above(t, "the next id", f.SubmitWhenAvailable(t).ID, highest)
	storetest.Above(t, "the next lease", f.LeaseOne().Number, highest)
}

func TestReplicas_AFullPrimaryStillConfirmsWhatDrainsAndLetsANodeStart(t *testing.T) {
	t.Parallel()
	primary, replicas := replicated(t)
	storetest.NewOnRedisClock(t, store.Config{URL: primary.URL}).SubmitWhenAvailable(t)
	for _, server := range append(replicas[:], primary) {
		server.Do("config", "set", "maxmemory", 1)
	}
	f := storetest.NewOnRedisClock(t, store.Config{URL: primary.URL})
	storetest.ErrorIs(t, "a submit is refused", storetest.ErrorOf(f.TrySubmit()), job.ErrStoreFull)
	f.Succeed(f.LeaseOne())
	storetest.Equal(t, "warnings", f.Log.Count("past 80%"), 1)
}
