package bench

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/bench/internal/meter"
)

// enqueue submits jobs for later, singly and then in batches, and checks that the store has them all.
func enqueue(ctx context.Context, r *run) (Result, error) {
	singles := &requestLog{heap: r.heap}
	batches := &requestLog{heap: r.heap}
	cpu, err := r.measureCPU(func() error {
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

	res := r.newResult()
	res.Jobs = singles.jobs + batches.jobs
	stored := int(counts.Waiting)
	res.Completed = min(res.Jobs, stored)
	res.Lost = res.Jobs - res.Completed
	res.Duplicates = stored - res.Completed
	res.CPU = cpuPerJob(cpu, res.Jobs)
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

func (r *run) enqueueSingly(ctx context.Context, log *requestLog) error {
	log.began = time.Now()
	appendJob := func(b []byte, i int) []byte { return r.appendJob(b, i, later(log.began, i)) }
	send := func(ctx context.Context, c *caller, index int, planned time.Time) error {
		err := c.submit(ctx, index, appendJob)
		log.add(planned, 1)
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.sleepWithProgress(ctx, "single submits", r.cfg.Duration) })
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
		log.ended = end // at a low rate, the last answer comes before the time is up
	}
	return err
}

func (r *run) enqueueBatches(ctx context.Context, log *requestLog, offset int) error {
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

// requestLog records the single submits, or the batches. A refusal ends the run, so all of them were accepted.
type requestLog struct {
	heap  *meter.Heap
	began time.Time

	mu       sync.Mutex
	ended    time.Time
	jobs     int
	requests []request
}

type request struct {
	at      time.Duration // when it was answered, since the log began
	latency time.Duration
	jobs    int
}

// add records a request that has just been answered. Its latency counts from when it was planned to be sent.
func (l *requestLog) add(planned time.Time, jobs int) {
	now := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	capacity := cap(l.requests)
	l.requests = append(l.requests, request{at: now.Sub(l.began), latency: now.Sub(planned), jobs: jobs})
	l.heap.Exclude(int64(cap(l.requests)-capacity) * int64(unsafe.Sizeof(request{})))
	l.jobs += jobs
	if now.After(l.ended) {
		l.ended = now
	}
}

func (l *requestLog) summary() (perSecond float64, latency *Lateness) {
	latencies := make([]int64, len(l.requests))
	for i, req := range l.requests {
		latencies[i] = int64(req.latency)
	}
	return round(float64(l.jobs)/l.ended.Sub(l.began).Seconds(), 1), new(summarize(latencies))
}

func (l *requestLog) plot(t *timeline, origin time.Time) {
	for _, req := range l.requests {
		at := l.began.Sub(origin) + req.at
		t.addBacklog(at, req.jobs)
		t.addStarts(at, req.jobs, req.latency)
	}
}
