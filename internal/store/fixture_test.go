package store

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// fixture is a store whose scripts read a clock that the test sets.
type fixture struct {
	*Store
	t   failer
	ctx context.Context // lives as long as the test
	now time.Time
}

var clockedScripts = sync.OnceValues(func() (scripts, error) {
	return compile(func(source string) string {
		return strings.Replace(source, "redis.call('TIME')", "redis.call('HMGET', KEYS[1], 'seconds', 'micros')", 1)
	})
})

var namespaces atomic.Int64

func openFixture(t failer, url string, shards int) *fixture {
	t.Helper()
	f := &fixture{t: t, ctx: context.Background(), now: time.Date(2030, 1, 2, 9, 0, 0, 0, time.UTC)}
	var err error
	f.Store, err = Open(f.ctx, Config{URL: url, Namespace: fmt.Sprint("test", namespaces.Add(1)), Shards: shards})
	f.ok(err)
	f.scripts, err = clockedScripts()
	f.ok(err)
	f.advance(0)
	return f
}

func newFixture(t *testing.T, url string) *fixture {
	t.Helper()
	f := openFixture(t, url, 1)
	t.Cleanup(func() { f.ok(f.Close()) })
	return f
}

// eachRedis runs a test on miniredis and on a real Redis.
func eachRedis(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Helper()
	testbed.EachRedis(t, func(t *testing.T, url string) { test(t, newFixture(t, url)) })
}

func (f *fixture) ok(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("unexpected error: %v", err)
	}
}

func (f *fixture) advance(d time.Duration) {
	f.now = f.now.Add(d)
	for _, sh := range f.shards {
		f.ok(f.client.HSet(f.ctx, sh.prefix+"shard", "seconds", f.now.Unix(), "micros", f.now.Nanosecond()/1000).Err())
	}
}

func submission(changes ...func(*Submission)) Submission {
	s := Submission{
		Kind: "test", Tenant: job.Default, Queue: job.Default, Priority: job.Normal, Payload: []byte(`{}`),
		MaxAttempts: DefaultMaxAttempts, Timeout: DefaultTimeout,
		Backoff: job.BackoffPolicy{Base: job.Duration(DefaultBackoffBase), Max: job.Duration(DefaultBackoffMax)},
	}
	for _, change := range changes {
		change(&s)
	}
	return s
}

func tenant(name string) func(*Submission)      { return func(s *Submission) { s.Tenant = name } }
func queue(name string) func(*Submission)       { return func(s *Submission) { s.Queue = name } }
func priority(p job.Priority) func(*Submission) { return func(s *Submission) { s.Priority = p } }
func at(t time.Time) func(*Submission)          { return func(s *Submission) { s.Run.At = t } }

// submit stores n alike jobs, and returns their ids.
func (f *fixture) submit(n int, changes ...func(*Submission)) []int64 {
	f.t.Helper()
	submissions := make([]Submission, n)
	for i := range submissions {
		submissions[i] = submission(changes...)
	}
	answers, err := f.Submit(f.ctx, submissions)
	f.ok(err)
	ids := make([]int64, n)
	for i, answer := range answers {
		f.ok(answer.Err)
		ids[i] = answer.ID
	}
	return ids
}

func (f *fixture) get(id int64) job.Job {
	f.t.Helper()
	j, err := f.Get(f.ctx, id)
	f.ok(err)
	return j
}

func (f *fixture) counts() job.Counts {
	f.t.Helper()
	stats, err := f.Stats(f.ctx)
	f.ok(err)
	return stats.Jobs
}

const testLease = 30 * time.Second

func (f *fixture) lease(count int, queues ...string) []job.Lease {
	f.t.Helper()
	if len(queues) == 0 {
		queues = []string{job.Default}
	}
	leases, err := f.Lease(f.ctx, LeaseRequest{Worker: "http", Queues: queues, Count: count, Length: testLease})
	f.ok(err)
	return leases
}

// leaseAll starts every job that may start.
func (f *fixture) leaseAll() {
	for more := true; more; {
		more = len(f.lease(1000)) > 0
	}
}

func (f *fixture) leaseOne(queues ...string) job.Lease {
	f.t.Helper()
	leases := f.lease(1, queues...)
	if len(leases) != 1 {
		f.t.Fatalf("got %d leases, want 1", len(leases))
	}
	return leases[0]
}

func reportOf(lease job.Lease, outcome job.Outcome) job.Report {
	return job.Report{Job: lease.Job.ID, Lease: lease.Number, Outcome: outcome, Error: "boom"}
}

func (f *fixture) finish(report job.Report) error {
	f.t.Helper()
	answers, err := f.Finish(f.ctx, []job.Report{report})
	f.ok(err)
	return answers[0]
}

func (f *fixture) succeed(leases ...job.Lease) {
	f.t.Helper()
	reports := make([]job.Report, len(leases))
	for i, lease := range leases {
		reports[i] = reportOf(lease, job.OutcomeSucceeded)
	}
	answers, err := f.Finish(f.ctx, reports)
	f.ok(err)
	for _, err := range answers {
		f.ok(err)
	}
}

// sweep runs the sweeper until nothing more has run out, and returns its rounds.
func (f *fixture) sweep() (rounds []Swept) {
	f.t.Helper()
	for _, sh := range f.shards {
		for more := true; more; {
			swept, err := sh.Sweep(f.ctx)
			f.ok(err)
			rounds, more = append(rounds, swept), swept.Next == 0
		}
	}
	return rounds
}

func (f *fixture) dispatch() (issued []Tickets) {
	f.t.Helper()
	for _, sh := range f.shards {
		for more := true; more; {
			tickets, next, err := sh.Dispatch(f.ctx)
			f.ok(err)
			issued, more = append(issued, tickets...), next == 0
		}
	}
	return issued
}

// syncOf returns a new sync of a worker of the default queue.
func syncOf(session string, free int, claims ...Tickets) Sync {
	return Sync{
		Session: session, Token: newToken(), Worker: session, Queues: []string{job.Default},
		Slots: max(1, free), Free: free, Length: testLease, Bytes: 1 << 20, Claims: claims,
	}
}

func (f *fixture) sync(sync Sync) Synced {
	f.t.Helper()
	synced, err := f.Sync(sync)
	f.ok(err)
	return synced
}

func countTickets(list []Tickets) (n int) {
	for _, t := range list {
		n += len(t.Jobs)
	}
	return n
}

func same[T comparable](t failer, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}
