package bench

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/job"
)

const (
	floodTenant = "flood"
	trickleJobs = 25
	// trickleGap is the mean time between a trickle's jobs. Gaps vary, so as not to keep step with the slots.
	trickleGap  = 100 * time.Millisecond
	maxTrickles = 100
)

// stream is the jobs of one tenant at one priority. They have the indexes from first on.
type stream struct {
	tenant      string
	priority    job.Priority
	first, jobs int
}

func (s stream) spec(r *rig, index int) job.Spec {
	return job.Define[payload](kindName).New(newPayload(index, time.Now()), r.tenant(s.tenant), job.Queue(r.queue), s.priority)
}

// traffic is a flood and the trickles that must get past it.
type traffic struct {
	rec      *recorder
	flood    stream
	trickles []stream

	floodStarts, trickleStarts atomic.Int64
	// marks holds, for each job of the trickles, floodStarts as it was when it was sent and when it started.
	marks []struct{ sent, started atomic.Int64 }
}

func newTraffic(flood, tenants int, record func(jobs int) *recorder) *traffic {
	t := &traffic{flood: stream{floodTenant, job.Normal, 0, flood}}
	t.trickles = append(t.trickles, stream{floodTenant, job.High, flood, trickleJobs})
	for i := range tenants {
		t.trickles = append(t.trickles, stream{tenantName(i), job.Normal, flood + (i+1)*trickleJobs, trickleJobs})
	}
	t.marks = make([]struct{ sent, started atomic.Int64 }, len(t.trickles)*trickleJobs)
	t.rec = record(flood + len(t.marks))
	t.rec.onStart = t.started
	return t
}

func (t *traffic) started(index int) {
	if index < t.flood.jobs {
		t.floodStarts.Add(1)
		return
	}
	t.marks[index-t.flood.jobs].started.Store(t.floodStarts.Load())
	t.trickleStarts.Add(1)
}

func (t *traffic) trickled() bool { return t.trickleStarts.Load() == int64(len(t.marks)) }

// trickle submits the trickles side by side, a job at a time, spread over the nodes.
func (t *traffic) trickle(ctx context.Context, r *rig) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range t.trickles {
		group.Go(func() error {
			for index := s.first; index < s.first+s.jobs; index++ {
				if err := sleep(ctx, rand.N(2*trickleGap)); err != nil { //nolint:gosec // no secret
					return err
				}
				t.marks[index-t.flood.jobs].sent.Store(t.floodStarts.Load())
				if _, err := r.clients[index%len(r.clients)].Submit(ctx, s.spec(r, index)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// tally fills in the counts and the waits, given what Redis records. Only the flood's jobs may be left waiting.
func (t *traffic) tally(res *Result, succeeded, waiting int) {
	t.rec.tally(res, succeeded)
	res.Jobs = len(t.rec.lateness)
	res.Left = min(waiting, t.flood.jobs-int(t.floodStarts.Load()))
	res.Lost -= res.Left

	res.Waits = []Wait{t.wait(t.flood)}
	for _, s := range t.trickles {
		wait := t.wait(s)
		for i := range s.jobs {
			mark := &t.marks[s.first-t.flood.jobs+i]
			wait.FloodAhead = max(wait.FloodAhead, int(mark.started.Load()-mark.sent.Load()))
		}
		res.Waits = append(res.Waits, wait)
	}
}

func (t *traffic) wait(s stream) Wait {
	late := t.rec.started(s.first, s.jobs)
	return Wait{Tenant: s.tenant, Priority: s.priority, Jobs: s.jobs, Started: len(late), Lateness: summarize(late)}
}
