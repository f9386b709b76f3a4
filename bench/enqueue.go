package bench

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sync/errgroup"
)

// enqueue submits jobs for later, singly and then in batches, and checks that the store has them all.
func enqueue(ctx context.Context, r *rig) (Result, error) {
	singles, batches := &answers{heap: r.heap}, &answers{heap: r.heap}
	before, after, err := r.metered(func() error {
		if err := r.enqueueSingly(ctx, singles); err != nil {
			return err
		}
		return r.enqueueBatches(ctx, batches, singles.jobs)
	})
	if err != nil {
		return Result{}, err
	}
	counts, err := r.counts(ctx)
	if err != nil {
		return Result{}, err
	}

	res := r.describe()
	res.Jobs = singles.jobs + batches.jobs
	res.Completed = min(res.Jobs, int(counts.Waiting))
	res.Lost, res.Duplicates = res.Jobs-res.Completed, int(counts.Waiting)-res.Completed
	res.CPU = after.perJob(before, res.Jobs)
	res.SinglePerSecond, res.SingleLatency = singles.summary()
	res.BatchPerSecond, res.BatchLatency = batches.summary()
	res.Lateness = *res.SingleLatency

	took := batches.ended.Sub(singles.began)
	res.setTime(took)
	t := newTimeline(took)
	singles.plot(t, singles.began)
	batches.plot(t, singles.began)
	res.Timeline = t.samples()
	return res, nil
}

func (r *rig) enqueueSingly(ctx context.Context, log *answers) error {
	log.began = time.Now()
	appendJob := func(b []byte, i int) []byte { return r.appendJob(b, i, later(log.began, i)) }
	send := func(ctx context.Context, c *caller, index int, meant time.Time) error {
		err := c.submit(ctx, index, appendJob)
		log.add(meant, 1)
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.pass(ctx, "single submits", r.cfg.Duration) })
	group.Go(func() error {
		if rate := r.cfg.Rate; rate > 0 {
			p := pace{start: log.began, rate: rate, jobs: max(1, int(r.cfg.Duration.Seconds()*float64(rate)))}
			return r.paced(ctx, p, func(ctx context.Context, c *caller, i int) error { return send(ctx, c, i, p.at(i)) })
		}
		var taken atomic.Int64
		return r.withCallers(ctx, func(ctx context.Context, c *caller) error {
			for {
				err := send(ctx, c, int(taken.Add(1))-1, time.Now())
				if err != nil || time.Since(log.began) >= r.cfg.Duration {
					return err
				}
			}
		})
	})
	err := group.Wait()
	if end := log.began.Add(r.cfg.Duration); log.ended.Before(end) {
		log.ended = end // the last of a slow pace is answered before the time is up
	}
	return err
}

func (r *rig) enqueueBatches(ctx context.Context, log *answers, offset int) error {
	callers, closeAll := r.callers(loaders)
	defer closeAll()
	log.began = time.Now()
	appendJob := func(b []byte, i int) []byte { return r.appendJob(b, i, later(log.began, i)) }
	_, err := r.inBatches(ctx, "batches", r.cfg.Jobs, time.Time{}, func(ctx context.Context, loader, first, count int) error {
		sent := time.Now()
		err := callers[loader].submitBatch(ctx, offset+first, count, appendJob)
		log.add(sent, count)
		return err
	})
	return err
}

// answers is the requests of one kind. A refusal ends the run, so all of them were accepted.
type answers struct {
	heap  *heapWatch
	began time.Time

	mu    sync.Mutex
	ended time.Time
	jobs  int
	all   []answer
}

type answer struct {
	at, latency time.Duration
	jobs        int
}

// add notes the answer to a request that was meant to be sent at that time.
func (a *answers) add(meant time.Time, jobs int) {
	now := time.Now()
	a.mu.Lock()
	defer a.mu.Unlock()
	if room := cap(a.all); len(a.all) == room {
		a.all = slices.Grow(a.all, max(room, 1024))
		a.heap.own.Add(int64(cap(a.all)-room) * int64(unsafe.Sizeof(answer{})))
	}
	a.all = append(a.all, answer{now.Sub(a.began), now.Sub(meant), jobs})
	a.jobs += jobs
	if now.After(a.ended) {
		a.ended = now
	}
}

func (a *answers) summary() (perSecond float64, latency *Lateness) {
	latencies := make([]int64, len(a.all))
	for i, answer := range a.all {
		latencies[i] = int64(answer.latency)
	}
	return round(float64(a.jobs)/a.ended.Sub(a.began).Seconds(), 1), new(summarize(latencies))
}

func (a *answers) plot(t *timeline, origin time.Time) {
	for _, answer := range a.all {
		at := a.began.Sub(origin) + answer.at
		t.grow(at, answer.jobs)
		t.start(at, answer.jobs, answer.latency)
	}
}
