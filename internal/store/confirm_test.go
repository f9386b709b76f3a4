package store

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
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
			if err := call(); !errors.Is(err, job.ErrUnavailable) {
				t.Errorf("%s: got %v, want unavailable", name, err)
			}
		})
	}
	calling.Wait()
}

func errorOf[T any](_ T, err error) error { return err }

func TestAPrimaryCutOffFromItsReplicasAcknowledgesNothing(t *testing.T) {
	t.Parallel()
	primary, replicas := replicated(t)
	d := deploy(t, Config{URL: primary.URL})
	ids := []int64{d.insist(t).ID, d.insist(t).ID, d.insist(t).ID, d.insist(t).ID}
	leases := d.lease(2)
	replicas[0].Freeze()
	d.insist(t) // two of three are a majority

	replicas[1].Freeze()
	allUnavailable(t, map[string]func() error{
		"submit": func() error { return errorOf(d.offer()) },
		"cancel": func() error { return d.Cancel(d.ctx, ids[2], true) },
		"edit":   func() error { return errorOf(d.Edit(d.ctx, ids[3], Edit{MaxAttempts: 3})) },
		"lease": func() error {
			return errorOf(d.Lease(d.ctx, LeaseRequest{Worker: "w", Queues: []string{job.Default}, Count: 1, Length: testLease}))
		},
		"sync":   func() error { return errorOf(d.Sync(syncOf("w", 1))) },
		"renew":  func() error { return errorOf(d.Renew(d.ctx, leases[0].Number, time.Minute)) },
		"report": func() error { return errorOf(d.Finish(d.ctx, []job.Report{reportOf(leases[1], job.OutcomeSucceeded)})) },
		"cap":    func() error { return errorOf(d.ChangeTenant(d.ctx, "acme", capOf(1))) },
	})
	same(t, "a read", d.get(ids[0]).ID, ids[0])
	replicas[0].Thaw()
	d.insist(t)
}

func TestARepeatIsNotAcknowledgedUntilAMajorityHasTheChange(t *testing.T) {
	t.Parallel()
	primary, replicas := replicated(t)
	hasty := deploy(t, Config{URL: primary.URL, Replicas: new(0)}) // leaves what an unconfirmed call does
	one, other := deploy(t, Config{URL: primary.URL}), deploy(t, Config{URL: primary.URL})
	keyed := func(s *Submission) { s.Key = "k" }
	cancelled := hasty.insist(t).ID
	for _, replica := range replicas {
		replica.Freeze()
	}
	hasty.insist(t, keyed)
	hasty.ok(hasty.Cancel(hasty.ctx, cancelled, false))
	allUnavailable(t, map[string]func() error{
		"submit": func() error { return errorOf(one.offer(keyed)) },
		// Its script writes nothing, so from Redis 7.2 a bare WAIT would pass.
		"cancel": func() error { return other.Cancel(other.ctx, cancelled, false) },
	})

	replicas[0].Thaw()
	same(t, "duplicate", one.insist(t, keyed).Duplicate, true)
	same(t, "jobs on the replica", replicas[0].Do("hlen", one.shards[0].prefix+"jobs").Val(), any(int64(2)))
}

func TestTheMajorityIsOfTheMostServersThatTheShardHasHad(t *testing.T) {
	t.Parallel()
	primary := testbed.StartRedis(t)
	d := deploy(t, Config{URL: primary.URL})
	d.insist(t)
	same(t, "WAITs on a lone server", primary.Info("cmdstat_wait"), "")

	replica := testbed.StartRedis(t, "replicaof 127.0.0.1 "+primary.Port)
	testbed.Eventually(t, "the replica to count", func() bool { return d.Health().Replicas == 1 })
	replica.Kill()
	testbed.Eventually(t, "the primary to miss it", func() bool { return primary.Info("connected_slaves") == "0" })
	later := deploy(t, Config{URL: primary.URL})
	_, err := later.offer()
	same(t, fmt.Sprint("a node that never saw the replica says why it refuses: ", err), strings.Contains(fmt.Sprint(err), "and 1 must; see --replicas"), true)
	deploy(t, Config{URL: primary.URL, Replicas: new(0)}).insist(t)

	primary.Do("hset", d.shards[0].prefix+"shard", "servers", 1) // as docs/redis.md tells an operator to
	later.insist(t)
}

func TestNumbersThatAFailoverLostAreNotGivenOutAgain(t *testing.T) {
	t.Parallel()
	primary, replicas := replicated(t)
	old := deploy(t, Config{URL: primary.URL})
	old.insist(t)
	promoted := replicas[0]
	testbed.Eventually(t, "the replica to have the job", func() bool { return promoted.Do("exists", old.shards[0].prefix+"jobs").Val() == int64(1) })
	promoted.Do("replicaof", "no", "one")
	highest := old.submit(500)[499]
	for _, lease := range old.lease(500) {
		highest = max(highest, lease.Number)
	}
	primary.Kill()
	time.Sleep(10 * time.Millisecond) // a burst runs ahead of the clock by 1 ms for 128 numbers; no failover is that quick

	d := deploy(t, Config{URL: promoted.URL, Replicas: new(0)})
	same(t, "jobs that the new primary has", d.counts().Waiting, 1)
	same(t, "a higher id and lease", [2]bool{d.insist(t).ID > highest, d.leaseOne().Number > highest}, [2]bool{true, true})
}
