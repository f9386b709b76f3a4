package chaos

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/bench/chaos/internal/checker"
	"github.com/ninesharp/ninesharp/internal/retry"
)

// quietPeriod comes before a failover that runs alone, so that the effects of earlier faults are over.
const quietPeriod = time.Second

// runPlan injects the faults in order, and returns once all have healed. Each holds the lock of its group
// while it lasts. A failover that runs alone also holds the other groups' locks, until its recovery has been timed.
func (r *run) runPlan(ctx context.Context, steps []step) error {
	faults, ctx := errgroup.WithContext(ctx)
	locks := map[group]*sync.Mutex{workers: {}, nodes: {}, natsServers: {}, redisServers: {}}
	for _, s := range steps {
		if retry.Sleep(ctx, s.gap) != nil {
			break
		}
		locks[s.group].Lock()
		unlockOthers := func() {}
		if s.alone {
			unlockOthers = lockAll(locks[workers], locks[nodes], locks[natsServers])
			_ = retry.Sleep(ctx, quietPeriod) // runStep checks ctx
		}
		faults.Go(func() error {
			defer locks[s.group].Unlock()
			defer unlockOthers()
			return r.runStep(ctx, s, unlockOthers)
		})
	}
	return faults.Wait()
}

// lockAll returns a function that unlocks them all, and may be called more than once.
func lockAll(locks ...*sync.Mutex) (unlock func()) {
	for _, lock := range locks {
		lock.Lock()
	}
	return sync.OnceFunc(func() {
		for _, lock := range locks {
			lock.Unlock()
		}
	})
}

// runStep injects one fault into a healthy group, and returns once the group is healthy again.
func (r *run) runStep(ctx context.Context, s step, unlockOthers func()) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := r.awaitHealthy(ctx, s.group); err != nil {
		return err
	}

	event := &checker.Fault{From: checker.Now()}
	var err error
	switch {
	case s.group == redisServers && r.cluster != nil:
		err = r.cluster.runStep(ctx, s, event, unlockOthers)
	case s.failover:
		err = r.runFailover(ctx, s, event, unlockOthers)
	default:
		err = r.runFault(ctx, s, event)
	}
	if err == nil {
		err = r.awaitHealthy(ctx, s.group)
	}
	event.To = checker.Now()
	r.history.Record(checker.Event{Fault: event})
	r.faultsHealed.Add(1)
	if err != nil {
		return fmt.Errorf("after the fault %q: %w", event.What, err)
	}
	return nil
}

func (r *run) runFault(ctx context.Context, s step, event *checker.Fault) error {
	f := faultKinds(s.group)[s.kind](r.deployment, s.victim)
	event.What = f.name
	if err := f.inject(); err != nil {
		return err
	}
	if err := retry.Sleep(ctx, s.duration); err != nil {
		return err
	}
	return f.heal()
}

// runFailover keeps the old primary down until the new one has had its time to get jobs flowing.
func (r *run) runFailover(ctx context.Context, s step, event *checker.Fault, unlockOthers func()) error {
	old := r.redis.primary
	f := failoverKinds()[s.kind](ctx, r.redis, event)
	event.What = f.name
	if err := f.inject(); err != nil {
		return err
	}
	if err := r.redis.awaitPromotion(ctx, event); err != nil {
		return err
	}
	if err := retry.Sleep(ctx, checker.RecoveryTarget); err != nil {
		return err
	}
	unlockOthers()
	if err := f.heal(); err != nil {
		return err
	}
	return r.redis.demote(ctx, old)
}
