package redisconn_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// submitEvery keeps the load light, so that the servers' own timeouts are not set off by it.
const submitEvery = 5 * time.Millisecond

// A producer submits for one tenant after another, and remembers what was acknowledged.
type producer struct {
	stop  func() []int64
	acked atomic.Int64
}

func produce(t *testing.T, f *storetest.Fixture, tenants ...string) *producer {
	ctx, cancel := context.WithCancel(t.Context())
	p := &producer{}
	var ids []int64
	var running sync.WaitGroup
	running.Go(func() {
		pace := time.NewTicker(submitEvery)
		defer pace.Stop()
		for i := 0; ctx.Err() == nil; i++ {
			<-pace.C
			answer, err := f.TrySubmit(storetest.Tenant(tenants[i%len(tenants)]))
			switch {
			case err == nil:
				ids = append(ids, answer.ID)
				p.acked.Add(1)
			case !errors.Is(err, job.ErrUnavailable):
				t.Errorf("submit: %v", err)
			}
		}
	})
	p.stop = func() []int64 {
		cancel()
		running.Wait()
		return ids
	}
	t.Cleanup(func() { p.stop() })
	return p
}

func (p *producer) awaitMore(t *testing.T) {
	t.Helper()
	goal := p.acked.Load() + 20
	testbed.Eventually(t, "more jobs to be acknowledged", func() bool { return p.acked.Load() >= goal })
}

// awaitFailover waits for one of the replicas to be promoted and for jobs to flow again, and logs the time between.
func (p *producer) awaitFailover(t *testing.T, replicas ...*testbed.RedisServer) {
	t.Helper()
	testbed.Eventually(t, "a promotion", func() bool {
		return slices.ContainsFunc(replicas, func(r *testbed.RedisServer) bool { return r.Info("role") == "master" })
	})
	promoted := time.Now()
	p.awaitMore(t)
	t.Logf("20 more jobs were acknowledged within %v of the promotion", time.Since(promoted).Round(time.Millisecond))
}

func wantKept(f *storetest.Fixture, ids []int64) {
	f.T.Helper()
	for _, id := range ids {
		storetest.Equal(f.T, "state of an acknowledged job", f.Job(id).State, job.Waiting)
	}
}
