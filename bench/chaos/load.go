package chaos

import (
	"context"
	"fmt"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/bench/chaos/checker"
)

// The tenants that have a limit, or whose queue has.
const (
	cappedTenant  = "capped"
	ratedTenant   = "rated"
	meteredTenant = "metered"
)

func limits() []checker.Limit {
	return []checker.Limit{
		{Tenant: cappedTenant, MaxRunning: 2},
		{Tenant: ratedTenant, Rate: 10, Burst: 3},
		{Queue: meteredQueue, Rate: 8, Burst: 2},
	}
}

func contest() *checker.Contest {
	return &checker.Contest{High: "flood-high", Normal: "flood-normal", Low: "flood-low", Small: "small"}
}

// A habit is what one producer does over and over, with a rest in between.
type habit struct {
	rest  time.Duration
	round func(*producer, context.Context) error
}

// habits put every promise to the test. The bulk is spread over a plan's length.
func habits(length time.Duration) []habit {
	const often = 100 * time.Millisecond
	c, contested := contest(), job.Queue(contestQueue)
	backlog := func(waiting int, kind, tenant string, opts ...job.Option) habit {
		return habit{5 * often, func(p *producer, ctx context.Context) error { return p.topUp(ctx, waiting, kind, tenant, opts...) }}
	}
	return []habit{
		{often, bulk(length)},
		{often / 2, (*producer).oddJob},
		{often, repeater()},
		{often, (*producer).cancelled},
		{2 * often, (*producer).serial},
		{often, (*producer).unique},
		backlog(6, briefKind, cappedTenant),
		backlog(8, quickKind, ratedTenant),
		backlog(6, longKind, meteredTenant, job.Queue(meteredQueue)),
		backlog(180, briefKind, c.High, contested, job.High),
		backlog(130, briefKind, c.Normal, contested),
		backlog(120, briefKind, c.Low, contested, job.Low),
		{2 * often, func(p *producer, ctx context.Context) error {
			return p.one(ctx, p.spec(briefKind, c.Small, contested))
		}},
	}
}

// one submits a job that counts towards the run's size.
func (p *producer) one(ctx context.Context, spec job.Spec) error {
	_, err := p.submit(ctx, spec)
	p.run.made.Add(1)
	return err
}

// bulk makes up the run's size with batches. It catches up after an outage, and goes on at a trickle to the end.
func bulk(length time.Duration) func(*producer, context.Context) error {
	const trickle = 10
	began := time.Now()
	return func(p *producer, ctx context.Context) error {
		owed := int(float64(p.run.Jobs)*min(1, float64(time.Since(began))/float64(length))) - int(p.run.made.Load())
		specs := make([]job.Spec, min(max(owed, trickle), job.MaxBatch))
		opts := []job.Option{pick([]job.Priority{job.High, job.Normal, job.Low}, p.random.Int())}
		if p.random.IntN(4) == 0 {
			opts = append(opts, p.delay(2*time.Second))
		}
		tenant := fmt.Sprint("bulk-", p.random.IntN(4))
		for i := range specs {
			specs[i] = p.spec(quickKind, tenant, opts...)
		}
		_, err := p.submit(ctx, specs...)
		p.run.made.Add(int64(len(specs)))
		return err
	}
}

func (p *producer) delay(most time.Duration) job.Option {
	return job.Delay(time.Duration(p.random.Int64N(most.Milliseconds())) * time.Millisecond)
}

// oddJob is one that fails, snoozes, dies, or expires in an outage.
func (p *producer) oddJob(ctx context.Context) error {
	kind := pick([]string{quickKind, flakyKind, snoozedKind, doomedKind}, p.random.Int())
	spec := p.spec(kind, "odd", p.delay(time.Second), job.Backoff(100*time.Millisecond, time.Second))
	if kind == quickKind {
		spec = spec.With(job.ExpiresAfter(time.Second))
	}
	return p.one(ctx, spec)
}

// repeater sends an old key again through another node, now and then with another payload.
func repeater() func(*producer, context.Context) error {
	var sent []job.Spec
	return func(p *producer, ctx context.Context) error {
		sent = append(sent, p.spec(quickKind, "repeats"))
		if err := p.one(ctx, sent[len(sent)-1]); err != nil {
			return err
		}
		again := pick(sent[max(0, len(sent)-50):], p.random.Int())
		if p.random.IntN(4) == 0 {
			again.Payload = payload(p.run.specs.Add(1))
		}
		p.at++
		_, err := p.submit(ctx, again)
		return err
	}
}

// cancelled races a cancel against its job's start.
func (p *producer) cancelled(ctx context.Context) error {
	id, err := p.submit(ctx, p.spec(quickKind, "cancels", p.delay(20*time.Millisecond)))
	if err != nil {
		return err
	}
	p.run.made.Add(1)
	return p.cancel(ctx, id)
}

// serial adds to one of a few lines a job that needs two attempts, and one that must wait for it.
func (p *producer) serial(ctx context.Context) error {
	line := job.Serial(fmt.Sprint("line-", p.random.IntN(8)))
	if err := p.one(ctx, p.spec(flakyKind, "serial", line, job.Backoff(50*time.Millisecond, time.Second))); err != nil {
		return err
	}
	return p.one(ctx, p.spec(quickKind, "serial", line))
}

// unique comes back to a key about as soon as its job falls due, so that some submits merge and some just miss.
func (p *producer) unique(ctx context.Context) error {
	onConflict := pick([]job.OnConflict{job.Keep, job.Replace}, p.random.Int())
	_, err := p.submit(ctx, p.spec(quickKind, "unique", job.Unique(string(onConflict), onConflict), job.Delay(300*time.Millisecond)))
	return err
}
