package store_test

import (
	"testing"

	"github.com/ninesharp/ninesharp/internal/store/storetest"
)

func TestWake_ANewJobWakesAWaitingLeaseCall(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.AwaitWakeup(t, f.AddPoller("woken"), "acme", "woken")
	})
}
