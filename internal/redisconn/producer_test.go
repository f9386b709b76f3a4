package redisconn_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/retry"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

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
		for i := 0; retry.Sleep(ctx, 5*time.Millisecond) == nil; i++ {
			if answer, err := f.TrySubmit(storetest.Tenant(tenants[i%len(tenants)])); err == nil {
				ids = append(ids, answer.ID)
				p.acked.Add(1)
			} else if !errors.Is(err, job.ErrUnavailable) {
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

func kept(f *storetest.Fixture, ids []int64) {
	f.T.Helper()
	for _, id := range ids {
		storetest.Equal(f.T, "state of an acknowledged job", f.Job(id).State, job.Waiting)
	}
}

func refusesToOpen(t *testing.T, config store.Config, want string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	s, err := store.Open(ctx, config)
	if err == nil {
		s.Close()
	}
	if err == nil || ctx.Err() != nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}
