package stats_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/stats"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func claimAlert(f *storetest.Fixture, event stats.Event) *stats.AlertClaim {
	f.T.Helper()
	claim, err := stats.New(f.Store).ClaimAlert(f.Ctx, event, 30*time.Second)
	f.Must(err)
	return claim
}

// claimDead claims the alert of dead jobs, whose delta must print as want.
func claimDead(f *storetest.Fixture, want string) *stats.AlertClaim {
	f.T.Helper()
	claim := claimAlert(f, stats.JobsDead)
	if claim == nil || fmt.Sprint(claim.Delta) != want {
		f.T.Fatalf("claimed %+v, want the delta %s", claim, want)
	}
	return claim
}

func TestAlerts_EachEventIsInOneDeliveredAlert(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		storetest.Equal(t, "with no delta", claimAlert(f, stats.JobsDead), nil)
		addEnded(f, deaths("a", 2))
		refused := claimDead(f, "map[a:2]")
		storetest.Equal(t, "while it is claimed", claimAlert(f, stats.JobsDead), nil)
		storetest.NotEqual(t, "the claim of another event", claimAlert(f, stats.StoreFilling), nil)
		f.Must(stats.New(f.Store).ResolveAlert(f.Ctx, refused, false, 0))

		stalled := claimDead(f, "map[a:2]")
		f.Advance(30 * time.Second)
		delivered := claimDead(f, "map[a:2]")
		addEnded(f, deaths("a", 3), deaths("b", 1))
		for _, claim := range []*stats.AlertClaim{stalled, delivered, delivered} {
			f.Must(stats.New(f.Store).ResolveAlert(f.Ctx, claim, true, 5*time.Minute))
		}
		f.Advance(5*time.Minute - time.Millisecond)
		storetest.Equal(t, "too soon", claimAlert(f, stats.JobsDead), nil)
		f.Advance(time.Millisecond)
		f.Must(stats.New(f.Store).ResolveAlert(f.Ctx, claimDead(f, "map[a:3 b:1]"), true, 0))
		storetest.Equal(t, "with all delivered", claimAlert(f, stats.JobsDead), nil)
		storetest.Empty(t, "keys of deltas", f.AlertDeltaKeys())
	})
}

func TestAlerts_KeptUntilDelivered(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(_ *testing.T, f *storetest.Fixture) {
		addEnded(f, deaths("a", 1))
		for range 3 {
			f.Advance(59 * time.Minute)
			claimDead(f, "map[a:1]")
		}
		f.Advance(time.Hour)
		addEnded(f, deaths("b", 1))
		claimDead(f, "map[b:1]")
	})
}

func TestAlerts_AFullRedisStillCountsAndAlerts(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.Redis(t))
	f.Must(f.Redis().ConfigSet(f.Ctx, "maxmemory", "1").Err())
	addEnded(f, deaths("a", 1))
	f.Must(stats.New(f.Store).ResolveAlert(f.Ctx, claimDead(f, "map[a:1]"), true, time.Minute))
	storetest.Equal(t, "dead in the history", latestPoint(f, job.LastHour).Dead, 1)
}
