package bench

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/retry"
)

const (
	floodTenant = "flood"
	trickleJobs = 25
	// trickleGap is the mean time between a trickle's jobs. Gaps vary, so as not to keep step with the slots.
	trickleGap  = 100 * time.Millisecond
	maxTrickles = 100
)

// stream is the jobs of one tenant at one priority. Their indexes start at first.
type stream struct {
	tenant      string
	priority    job.Priority
	first, jobs int
}

func (s stream) spec(r *run, index int) job.Spec {
	return job.Define[payload](kindName).New(newPayload(index, time.Now()), r.tenant(s.tenant), job.Queue(r.queue), s.priority)
}

// traffic is the load of the scenario "fairness": a flood, and the trickles that must get past it.
type traffic struct {
	rec      *recorder
	flood    stream
	trickles []stream

	floodStarts, trickleStarts atomic.Int64
	marks                      []floodMark // one for each job of the trickles
}

// floodMark is how many of the flood's jobs had started when one job was sent, and when it started.
type floodMark struct{ sent, started atomic.Int64 }

// newTraffic has a trickle for each tenant, and one at high priority from the tenant that floods.
func newTraffic(floodJobs, tenants int, newRecorder func(jobs int) *recorder) *traffic {
	t := &traffic{flood: stream{tenant: floodTenant, priority: job.Normal, jobs: floodJobs}}
	addTrickle := func(tenant string, priority job.Priority) {
		first := floodJobs + len(t.trickles)*trickleJobs
		t.trickles = append(t.trickles, stream{tenant: tenant, priority: priority, first: first, jobs: trickleJobs})
	}
	addTrickle(floodTenant, job.High)
	for i := range tenants {
		addTrickle(tenantName(i), job.Normal)
	}
	t.marks = make([]floodMark, len(t.trickles)*trickleJobs)
	t.rec = newRecorder(floodJobs + len(t.marks))
	t.rec.onStart = t.started
	return t
}

func (t *traffic) mark(index int) *floodMark { return &t.marks[index-t.flood.jobs] }

func (t *traffic) started(index int) {
	if index < t.flood.jobs {
		t.floodStarts.Add(1)
		return
	}
	t.mark(index).started.Store(t.floodStarts.Load())
	t.trickleStarts.Add(1)
}

func (t *traffic) tricklesStarted() bool { return t.trickleStarts.Load() == int64(len(t.marks)) }

// trickle submits the trickles side by side, a job at a time, spread over the nodes.
func (t *traffic) trickle(ctx context.Context, r *run) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range t.trickles {
		group.Go(func() error {
			for index := s.first; index < s.first+s.jobs; index++ {
				if err := retry.Sleep(ctx, rand.N(2*trickleGap)); err != nil {
					return err
				}
				t.mark(index).sent.Store(t.floodStarts.Load())
				if _, err := r.clients[index%len(r.clients)].Submit(ctx, s.spec(r, index)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// fill sets the result's counts and waits, given what Redis records. Only the flood's jobs may be left waiting.
func (t *traffic) fill(res *Result, succeeded, waiting int) {
	t.rec.fill(res, succeeded)
	res.Jobs = t.rec.jobs()
	res.Left = min(waiting, t.flood.jobs-int(t.floodStarts.Load()))
	res.Lost -= res.Left

	res.Waits = []Wait{t.wait(t.flood)}
	for _, s := range t.trickles {
		wait := t.wait(s)
		for i := range s.jobs {
			mark := t.mark(s.first + i)
			wait.FloodAhead = max(wait.FloodAhead, int(mark.started.Load()-mark.sent.Load()))
		}
		res.Waits = append(res.Waits, wait)
	}
}

func (t *traffic) wait(s stream) Wait {
	late := t.rec.latenessOf(s.first, s.jobs)
	return Wait{Tenant: s.tenant, Priority: s.priority, Jobs: s.jobs, Started: len(late), Lateness: summarize(late)}
}
