package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/internal/testbed"
)

func (f *fixture) claimAlert(event Event) *AlertClaim {
	f.t.Helper()
	claim, err := f.ClaimAlert(f.ctx, event, 30*time.Second)
	f.ok(err)
	return claim
}

func (f *fixture) claimDead(want string) *AlertClaim {
	f.t.Helper()
	claim := f.claimAlert(JobsDead)
	if claim == nil || fmt.Sprint(claim.News) != want {
		f.t.Fatalf("claimed %+v, want the news %s", claim, want)
	}
	return claim
}

func TestEachPieceOfNewsIsInOneDeliveredAlert(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		same(t, "with no news", f.claimAlert(JobsDead), nil)
		f.tell(deaths("a", 2))
		refused := f.claimDead("map[a:2]")
		same(t, "while it is claimed", f.claimAlert(JobsDead), nil)
		same(t, "another event is free", f.claimAlert(StoreFilling) != nil, true)
		f.ok(f.SettleAlert(f.ctx, refused, false, 0))

		stalled := f.claimDead("map[a:2]")
		f.advance(30 * time.Second)
		delivered := f.claimDead("map[a:2]")
		f.tell(deaths("a", 3), deaths("b", 1))
		for _, claim := range []*AlertClaim{stalled, delivered, delivered} {
			f.ok(f.SettleAlert(f.ctx, claim, true, 5*time.Minute))
		}
		f.advance(5*time.Minute - time.Millisecond)
		same(t, "too soon", f.claimAlert(JobsDead), nil)
		f.advance(time.Millisecond)
		f.ok(f.SettleAlert(f.ctx, f.claimDead("map[a:3 b:1]"), true, 0))
		same(t, "with all told", f.claimAlert(JobsDead), nil)
		same(t, "keys of news", len(f.client.Keys(f.ctx, "*:news:*").Val()), 0)
	})
}

func TestNewsLastsWhileANodeTriesToTellIt(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(_ *testing.T, f *fixture) {
		f.tell(deaths("a", 1))
		for range 3 {
			f.advance(59 * time.Minute)
			f.claimDead("map[a:1]")
		}
		f.advance(time.Hour)
		f.tell(deaths("b", 1))
		f.claimDead("map[b:1]")
	})
}

func TestAFullRedisStillCountsAndAlerts(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.Redis(t))
	f.ok(f.client.ConfigSet(f.ctx, "maxmemory", "1").Err())
	f.tell(deaths("a", 1))
	f.ok(f.SettleAlert(f.ctx, f.claimDead("map[a:1]"), true, time.Minute))
	same(t, "dead in the history", f.latestPoint("hour").Dead, 1)
}
