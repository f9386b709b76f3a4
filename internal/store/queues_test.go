package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func submitToQueues(f *storetest.Fixture, tenant string, queues int) {
	submissions := make([]store.Submission, queues)
	for i := range submissions {
		submissions[i] = storetest.Submission(storetest.Tenant(tenant), storetest.Queue(fmt.Sprint("order-", i)))
	}
	f.SubmitAll(submissions)
}

func TestQueues_OneTenantCannotUseUpTheOthersRoom(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.AnyRedis(t))
	submitToQueues(f, "careless", 1000)
	_, err := f.TrySubmit(storetest.Tenant("careless"), storetest.Queue("one-more"))
	storetest.ErrorIs(t, "its next queue", err, job.ErrInvalid)
	f.SubmitOne(storetest.Tenant("other"))
	f.SubmitOne(storetest.Tenant("other"), storetest.Queue("one-more"))
	f.Audit()
}

func TestQueues_NoScriptFollowsTheirNumber(t *testing.T) {
	t.Parallel()
	mostCommands := func(queues int) int {
		f := storetest.New(t, testbed.Redis(t))
		calls := f.RecordScripts()
		submitToQueues(f, "wide", queues)
		f.SetTenant("wide", storetest.MaxRunning(1))
		f.Succeed(f.LeaseOne("order-1"))
		f.SetTenant("wide", job.TenantChange{Paused: job.Set(true)})
		f.SweepAll()
		f.SetTenant("wide", job.TenantChange{Paused: job.Set(false), MaxRunning: job.Set(5000)})
		f.DispatchAll()
		f.Must(storetest.ErrorOf(f.Tenant(f.Ctx, "wide")))
		storetest.Equal(t, "leases in the last queue", len(f.LeaseUpTo(1, fmt.Sprint("order-", queues-1))), 1)
		return calls.MostCommands()
	}
	storetest.AtMost(t, "commands in one script with twice the queues", mostCommands(1000), mostCommands(500)*11/10)
}

func TestSettings_ShardsConvergeAfterAChangeFailsHalfWay(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		f := storetest.NewSharded(t, url, 2)
		tenant := f.TenantIn(1)
		f.SetQueue(job.Default, job.QueueChange{Paused: job.Set(true)})
		f.SubmitOne(storetest.Tenant(tenant))
		f.ChangeFirstShardOnly(job.Default, job.TenantChange{Paused: job.Set(false)})
		storetest.Empty(t, "leases while the shards disagree", f.LeaseUpTo(1))

		testbed.Eventually(t, "the second shard to follow", func() bool {
			f.Advance(6 * time.Second)
			f.SweepAll()
			return len(f.LeaseUpTo(1)) == 1
		})
	})
}
