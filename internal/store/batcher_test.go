package store_test

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"
	"weak"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestBatcher_NothingPilesUpWhileRedisIsFrozen(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t)
	f := storetest.NewOnRedisClock(t, store.Config{URL: server.URL})
	f.SubmitWhenAvailable(t)
	server.Freeze()

	payloads := make([]weak.Pointer[byte], 300) // many batches' worth
	var callers sync.WaitGroup
	for i := range payloads {
		callers.Go(func() {
			payload := make([]byte, 64<<10)
			payloads[i] = weak.Make(&payload[0])
			_, err := f.TrySubmit(func(s *store.Submission) { s.Payload = payload })
			if !errors.Is(err, job.ErrUnavailable) {
				t.Errorf("got %v, want unavailable", err)
			}
		})
	}
	callers.Wait()
	testbed.Eventually(t, "the refused payloads to be let go", func() bool {
		runtime.GC()
		return !slices.ContainsFunc(payloads, func(p weak.Pointer[byte]) bool { return p.Value() != nil })
	})
	storetest.Below(t, "connections", f.Redis().PoolStats().TotalConns, 10)
	testbed.Eventually(t, "Redis to be missed", func() bool { return !f.Health().Reachable })

	server.Thaw()
	f.SubmitWhenAvailable(t)
}
