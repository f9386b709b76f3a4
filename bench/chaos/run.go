package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/bench/chaos/checker"
)

const (
	// stuck is how long the backlog may stand still, with every fault healed, before its jobs count as lost.
	stuck = time.Minute
	// leastContested is what the checker needs to judge fairness, with some to spare.
	leastContested = 300
)

// run is the stages between a deployment's start and its end.
type run struct {
	Config
	*deployment
	record *checker.Recorder

	caller    caller
	schedules []*checker.Schedule
	// specs numbers the payloads, and healed counts the faults.
	specs, healed atomic.Int64
	// made is a low count of the jobs, and contested of those that the contest has got through.
	made, contested atomic.Int64
}

// prepare sets the limits and the schedules, and returns once a job has been through every queue.
func (r *run) prepare(ctx context.Context) (err error) {
	var fronts []*link
	for _, n := range r.nodes {
		fronts = append(fronts, n.front)
	}
	if r.caller, err = newCaller(strings.Split(addresses("http://", fronts), ",")); err != nil {
		return err
	}
	r.record.Record(checker.Event{Contest: contest()})
	for _, limit := range limits() {
		if err := r.caller.insist(ctx, "a limit to be set", setLimit(limit)); err != nil {
			return err
		}
		r.record.Record(checker.Event{Limit: &limit})
	}
	for i := range scheduleCount {
		if err := r.putSchedule(ctx, fmt.Sprint("every-second-", i)); err != nil {
			return err
		}
	}
	p := r.producer(0)
	for _, queue := range []string{job.Default, contestQueue, meteredQueue} {
		id, err := p.submit(ctx, p.spec(quickKind, "first", job.Queue(queue)))
		if err == nil {
			err = p.insist(ctx, "the first job of queue "+queue, func(ctx context.Context, node *client.Client) error {
				_, err := node.Wait(ctx, id)
				return err
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func setLimit(limit checker.Limit) func(context.Context, *client.Client) error {
	return func(ctx context.Context, node *client.Client) (err error) {
		switch rate, burst := job.Set(limit.Rate), job.Set(limit.Burst); {
		case limit.Queue != "":
			_, err = node.ChangeQueue(ctx, limit.Queue, job.QueueChange{Rate: rate, Burst: burst})
		case limit.Rate > 0:
			_, err = node.ChangeTenant(ctx, limit.Tenant, job.TenantChange{Rate: rate, Burst: burst})
		default:
			_, err = node.ChangeTenant(ctx, limit.Tenant, job.TenantChange{MaxRunning: job.Set(limit.MaxRunning)})
		}
		return err
	}
}

func (r *run) producer(number int) *producer {
	return &producer{caller: r.caller.fork(), run: r, random: rand.New(rand.NewPCG(r.Seed, uint64(1+number)))}
}

// loadAndBreak keeps the load on until the last fault has healed, and then until it has been enough.
func (r *run) loadAndBreak(ctx context.Context) error {
	steps := plan(r.Seed, r.Faults, r.Failovers)
	var over atomic.Bool
	tasks, ctx := errgroup.WithContext(ctx)
	for i, h := range habits(length(steps)) {
		p := r.producer(1 + i)
		tasks.Go(func() (err error) {
			for err == nil && !over.Load() && ctx.Err() == nil {
				err = h.round(p, ctx)
				outlast(ctx, h.rest)
			}
			return err
		})
	}
	tasks.Go(func() error { return r.inflict(ctx, steps) })
	r.follow(ctx, "faults", &r.healed, r.Faults)
	r.follow(ctx, "loading", &r.made, r.Jobs)
	limited, cancel := context.WithTimeout(ctx, stuck)
	defer cancel()
	r.follow(limited, "contest", &r.contested, leastContested)
	over.Store(true)
	return tasks.Wait()
}

// follow shows a count until it reaches a total, or ctx ends.
func (r *run) follow(ctx context.Context, stage string, count *atomic.Int64, total int) {
	for done := int(count.Load()); done < total && outlast(ctx, 2*pollEvery); done = int(count.Load()) {
		r.Progress(stage, done, total)
	}
}

// drain ends the schedules and waits for the backlog. It leaves jobs that are stuck for the checker to name.
func (r *run) drain(ctx context.Context) error {
	for _, s := range r.schedules {
		if err := r.endSchedule(ctx, s); err != nil {
			return err
		}
	}
	most, least, moved := 0, 0, time.Now()
	for time.Since(moved) < stuck && outlast(ctx, 2*pollEvery) {
		counts, err := r.counts(ctx)
		left := int(counts.Waiting + counts.Running)
		if err != nil || left == 0 {
			return err
		}
		if most == 0 || left < least {
			least, moved = left, time.Now()
		}
		most = max(most, left)
		r.Progress("draining", most-left, most)
	}
	return nil
}

func (r *run) counts(ctx context.Context) (job.Counts, error) {
	var stats job.Stats
	err := r.caller.insist(ctx, "the counts", func(ctx context.Context, node *client.Client) (err error) {
		stats, err = node.Stats(ctx)
		return err
	})
	return stats.Jobs, err
}
