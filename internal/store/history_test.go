package store

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func ofKind(name string) func(*Submission) { return func(s *Submission) { s.Kind = name } }

func (f *fixture) history(span job.Span) job.History {
	f.t.Helper()
	history, err := f.History(f.ctx, span)
	f.ok(err)
	return history
}

func (f *fixture) latestPoint(span job.Span) job.HistoryPoint {
	points := f.history(span).Points
	return points[len(points)-1]
}

// tell adds ended attempts to Redis, as one node's second would.
func (f *fixture) tell(ended ...Ended) {
	f.t.Helper()
	var tally Tally
	for _, e := range ended {
		tally.Ended(e)
	}
	f.ok(f.AddTally(f.ctx, &tally))
}

func successes(kind string, n int) Ended {
	return Ended{Kind: kind, Outcome: job.OutcomeSucceeded, Jobs: n}
}
func failures(kind string, n int) Ended {
	return Ended{Kind: kind, Outcome: job.OutcomeFailed, Jobs: n}
}
func deaths(kind string, n int) Ended {
	return Ended{Kind: kind, Outcome: job.OutcomeFailed, Jobs: n, Dead: true}
}

func (f *fixture) tallyKeys() []string { return f.client.Keys(f.ctx, f.namespace+":*:tally:*").Val() }

// notes is an observer that writes down what it hears.
type notes []string

func (n *notes) Started(queue string, late time.Duration, jobs int) {
	*n = append(*n, fmt.Sprint(jobs, " started in ", queue, " ", late, " late"))
}

func (n *notes) Ended(e Ended) {
	*n = append(*n, fmt.Sprintf("%d %s %s in %s after %v, dead %v", e.Jobs, e.Kind, e.Outcome, e.Queue, e.Took, e.Dead))
}

func (n *notes) Skipped(schedule ScheduleName, occasions int) {
	*n = append(*n, fmt.Sprint(schedule.Name, " skipped ", occasions))
}

func (n *notes) are(t *testing.T, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, []string(*n), cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Fatalf("heard (-want +got):\n%s", diff)
	}
	*n = nil
}

func TestTheObserverHearsOfEachStartAndEndOnce(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		heard := &notes{}
		f.Observe(heard)
		f.submit(3, ofKind("a"))
		f.submit(2, ofKind("b"), at(f.now.Add(-time.Hour)))
		f.advance(40 * time.Millisecond)
		claim := syncOf("w", 5, f.sync(syncOf("w", 5)).Issued...)
		grants := f.sync(claim).Grants
		heard.are(t, "5 started in default 40ms late")

		f.advance(time.Second)
		same(t, "grants of a repeat", len(f.sync(claim).Grants), 5)
		done := syncOf("w", 0)
		for _, g := range grants {
			done.Reports = append(done.Reports, reportOf(g.Lease, job.OutcomeSucceeded))
		}
		f.sync(done)
		f.sync(done)
		heard.are(t, "3 a succeeded in default after 1s, dead false", "2 b succeeded in default after 1s, dead false")

		f.submit(5, queue("q"))
		leases := f.lease(5, "q")
		f.ok(f.finish(reportOf(leases[0], job.OutcomeFailed)))
		f.ok(f.finish(job.Report{Job: leases[1].Job.ID, Lease: leases[1].Number, Outcome: job.OutcomeFailed, Permanent: true}))
		f.ok(f.finish(reportOf(leases[2], job.OutcomeSnoozed)))
		f.ok(f.Release(f.ctx, leases[3].Number))
		f.advance(testLease)
		f.sweep()
		heard.are(t, "5 started in q 0s late", "1 test failed in q after 0s, dead false", "1 test failed in q after 0s, dead true",
			"1 test snoozed in q after 0s, dead false", "1 test released in q after 0s, dead false",
			"1 test lease_expired in q after 30s, dead false")

		f.putSchedules("s", 1, f.now)
		due := f.take(1)
		for range 2 { // the second is stale
			f.fire(due, func(firing *Firing) { firing.Skipped = 3 })
		}
		f.advance(time.Minute)
		f.fire(f.take(1), func(firing *Firing) { firing.Alone = true })
		heard.are(t, "s0000 skipped 3", "s0000 skipped 1")
	})
}

func TestHistorySumsTheNodesAndForgetsWhatIsOld(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		var one, two Tally
		f.ok(f.AddTally(f.ctx, &one))
		same(t, "keys after an idle second", len(f.tallyKeys()), 0)

		one.Started("q", 7*time.Millisecond, 60)
		one.Started("q", 5*time.Second, 1)
		one.Ended(successes("a", 90))
		two.Started("q", time.Second, 39)
		two.Ended(deaths("a", 2))
		two.Ended(Ended{Kind: "b", Outcome: OutcomeLeaseExpired, Jobs: 3})
		two.Ended(Ended{Kind: "b", Outcome: job.OutcomeSnoozed, Jobs: 5})
		f.advance(30 * time.Second)
		f.ok(f.AddTally(f.ctx, &one))
		f.ok(f.AddTally(f.ctx, &two))
		want := job.HistoryPoint{
			At: job.Time{Time: f.now.Truncate(time.Hour)}, Started: 100, Succeeded: 90, Failed: 5, Dead: 2, ExpiredLeases: 3,
			Lateness: job.Lateness{P50: 7, P99: 1023, Max: 5000},
		}
		same(t, "the minute", f.latestPoint(job.LastHour), want)
		same(t, "the quarter", f.latestPoint(job.LastDay), want)
		for _, key := range f.tallyKeys() {
			ttl := f.client.PTTL(f.ctx, key).Val()
			same(t, key+" expires", ttl > 0 && ttl <= 24*time.Hour, true)
		}

		f.advance(59 * time.Minute)
		same(t, "the oldest minute", f.history(job.LastHour).Points[0], want)
		f.advance(time.Minute)
		same(t, "an hour on", f.latestPoint(job.LastHour), job.HistoryPoint{At: job.Time{Time: want.At.Add(time.Hour)}})
		f.tell(successes("a", 1))
		same(t, "in the same key", f.latestPoint(job.LastHour), job.HistoryPoint{At: job.Time{Time: want.At.Add(time.Hour)}, Succeeded: 1})
		same(t, "in the day", f.history(job.LastDay).Points[91], want)
	})
}

func TestATallyWhoseReplyIsLostCountsOnce(t *testing.T) {
	t.Parallel()
	link := testbed.Proxy(t, testbed.AnyRedis(t))
	f := newFixture(t, link.URL)
	f.tell(successes("first", 1)) // loads the script
	link.DropReply(func(request []byte) bool { return strings.Contains(string(request), "second") })
	f.tell(successes("second", 1))
	same(t, "replies lost", link.Dropped(), 1)
	same(t, "succeeded", f.latestPoint(job.LastHour).Succeeded, 2)
}

func TestAKindIsFailingWhileMostOfItsAttemptsDo(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.tell(failures("few", 9), failures("half", 50), successes("half", 50), failures("most", 6), successes("most", 9))
		f.advance(4 * time.Minute)
		f.tell(deaths("most", 4), failures("all", 11))
		same(t, "failing", fmt.Sprint(f.history(job.LastDay).Failing), "[{all 0 11 0} {most 9 10 4}]")
		f.advance(time.Minute)
		same(t, "a minute later", fmt.Sprint(f.history(job.LastHour).Failing), "[{all 0 11 0}]")
	})
}

func TestTalliesStaySmallUnderAnyNumberOfKinds(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		for node := range 2 {
			var many []Ended
			for i := range 700 {
				many = append(many, successes(fmt.Sprint(node, "-", i), 1))
			}
			f.tell(many...)
		}
		f.tell(successes("crowded out", 100), failures("crowded out", 20))
		for _, key := range f.tallyKeys() {
			same(t, key+" is small", f.client.HLen(f.ctx, key).Val() <= mostNames+2, true)
		}
		_, rings, err := f.readRings(f.ctx, succeededRing)
		f.ok(err)
		same(t, "successes in all", sumTallies(rings[0]...).sum(), 1500)
		same(t, "failing kinds", len(f.history(job.LastHour).Failing), 0)
	})
}
