package store

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// deployed is a store on Redis's own clock, with its log.
type deployed struct {
	*fixture
	log *logBook
}

func deploy(t *testing.T, config Config) deployed {
	t.Helper()
	d := deployed{&fixture{t: t, ctx: t.Context()}, &logBook{}}
	config.Logger = d.log.logger()
	var err error
	d.Store, err = Open(t.Context(), config)
	d.ok(err)
	t.Cleanup(func() { d.ok(d.Close()) })
	return d
}

type logBook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBook) logger() *slog.Logger { return slog.New(slog.NewTextHandler(b, nil)) }

func (b *logBook) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func (b *logBook) count(text string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Count(b.text.String(), text)
}

// offer submits one job, which may fail.
func (f *fixture) offer(changes ...func(*Submission)) (Submitted, error) {
	answers, err := f.Submit(f.ctx, []Submission{submission(changes...)})
	if err != nil {
		return Submitted{}, err
	}
	return answers[0], answers[0].Err
}

// insist offers a job until Redis is there to take it.
func (f *fixture) insist(t *testing.T, changes ...func(*Submission)) (answer Submitted) {
	t.Helper()
	testbed.Eventually(t, "a submit to be acknowledged", func() bool {
		var err error
		if answer, err = f.offer(changes...); !errors.Is(err, job.ErrUnavailable) {
			f.ok(err)
		}
		return err == nil
	})
	return answer
}

// A producer submits for one tenant after another, and remembers what was acknowledged.
type producer struct {
	stop  func() []int64
	acked atomic.Int64
}

func (f *fixture) produce(t *testing.T, tenants ...string) *producer {
	ctx, cancel := context.WithCancel(t.Context())
	p := &producer{}
	var ids []int64
	var running sync.WaitGroup
	running.Go(func() {
		for i := 0; outlast(ctx, 5*time.Millisecond); i++ {
			if answer, err := f.offer(tenant(tenants[i%len(tenants)])); err == nil {
				ids = append(ids, answer.ID)
				p.acked.Add(1)
			} else if !errors.Is(err, job.ErrUnavailable) {
				t.Errorf("submit: %v", err)
			}
		}
	})
	p.stop = func() []int64 {
		cancel()
		running.Wait()
		return ids
	}
	t.Cleanup(func() { p.stop() })
	return p
}

func (p *producer) awaitMore(t *testing.T) {
	t.Helper()
	goal := p.acked.Load() + 20
	testbed.Eventually(t, "more jobs to be acknowledged", func() bool { return p.acked.Load() >= goal })
}

// awaitFailover waits for one of the replicas to be promoted and for jobs to flow again, and logs the time between.
func (p *producer) awaitFailover(t *testing.T, replicas ...*testbed.RedisServer) {
	t.Helper()
	testbed.Eventually(t, "a promotion", func() bool {
		return slices.ContainsFunc(replicas, func(r *testbed.RedisServer) bool { return r.Info("role") == "master" })
	})
	promoted := time.Now()
	p.awaitMore(t)
	t.Logf("20 more jobs were acknowledged within %v of the promotion", time.Since(promoted).Round(time.Millisecond))
}

func (f *fixture) kept(ids []int64) {
	f.t.Helper()
	for _, id := range ids {
		same(f.t, "state of an acknowledged job", f.get(id).State, job.Waiting)
	}
}

// hearsWakeups checks that what a script publishes for a tenant reaches the pollers, with no poll to help.
func (f *fixture) hearsWakeups(t *testing.T, name string) {
	t.Helper()
	p := f.pollers.join([]string{"woken"})
	defer f.pollers.leave(p, false)
	testbed.Eventually(t, "a wake-up", func() bool {
		_, _ = f.Lease(f.ctx, LeaseRequest{Worker: "w", Queues: []string{"woken"}, Count: 100, Length: time.Hour}) // closes the queue
		f.insist(t, tenant(name), queue("woken"))
		select {
		case <-p.woken:
			return true
		case <-time.After(100 * time.Millisecond):
			return false
		}
	})
}

func refusesToOpen(t *testing.T, config Config, want string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	s, err := Open(ctx, config)
	if err == nil {
		s.Close()
	}
	if err == nil || ctx.Err() != nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}
