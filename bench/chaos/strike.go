package chaos

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/bench/chaos/checker"
)

// calm goes before a failover that is to be timed, so that what came before has settled.
const calm = time.Second

// inflict plays a plan in order, and returns once every fault has healed.
func (r *run) inflict(ctx context.Context, steps []step) error {
	faults, ctx := errgroup.WithContext(ctx)
	busy := map[group]*sync.Mutex{workers: {}, nodes: {}, natsServers: {}, redisServers: {}}
	for _, s := range steps {
		if !outlast(ctx, s.gap) {
			break
		}
		busy[s.group].Lock()
		var others []*sync.Mutex
		if s.alone {
			others = []*sync.Mutex{busy[workers], busy[nodes], busy[natsServers]}
		}
		for _, other := range others {
			other.Lock()
		}
		if s.alone {
			outlast(ctx, calm)
		}
		admitOthers := sync.OnceFunc(func() {
			for _, other := range others {
				other.Unlock()
			}
		})
		faults.Go(func() error {
			defer busy[s.group].Unlock()
			defer admitOthers()
			return r.strike(ctx, s, admitOthers)
		})
	}
	return faults.Wait()
}

// strike does one fault to a group that is whole, and returns once it is whole again.
func (r *run) strike(ctx context.Context, s step, admitOthers func()) error {
	if err := cmp.Or(ctx.Err(), r.awaitWhole(ctx, s.group)); err != nil {
		return err
	}
	record := &checker.Fault{From: checker.Now()}
	var err error
	if s.failover {
		err = r.failOver(ctx, failoverKinds()[s.kind](ctx, r.redis, record), record, admitOthers)
	} else {
		h := faultsOf(s.group)[s.kind](r.deployment, s.victim)
		record.What = h.what
		if err = h.do(); err == nil && outlast(ctx, s.hold) {
			err = h.undo()
		}
	}
	if err == nil {
		err = r.awaitWhole(ctx, s.group)
	}
	record.To = checker.Now()
	r.record.Record(checker.Event{Fault: record})
	r.healed.Add(1)
	if err != nil {
		return fmt.Errorf("after the fault %q: %w", record.What, err)
	}
	return nil
}

// failOver keeps the old primary down until the new one has had its time to get jobs flowing.
func (r *run) failOver(ctx context.Context, h harm, record *checker.Fault, admitOthers func()) error {
	old := r.redis.primary
	record.What = h.what
	if err := h.do(); err != nil {
		return err
	}
	if err := r.redis.awaitPromotion(ctx, record); err != nil {
		return err
	}
	if !outlast(ctx, checker.RecoveryTarget) {
		return ctx.Err()
	}
	admitOthers()
	if err := h.undo(); err != nil {
		return err
	}
	return r.redis.demote(ctx, old)
}
