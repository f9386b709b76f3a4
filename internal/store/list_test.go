package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// list follows the cursors to the end.
func (f *fixture) list(filter Filter, limit int) (ids []int64, pages int) {
	f.t.Helper()
	for cursor, more := "", true; more; more = cursor != "" {
		jobs, next, err := f.List(f.ctx, filter, cursor, limit)
		f.ok(err)
		same(f.t, "a page is within its limit", len(jobs) <= limit, true)
		for _, j := range jobs {
			ids = append(ids, j.ID)
		}
		cursor, pages = next, pages+1
	}
	return ids, pages
}

func (f *fixture) bulk(b Bulk) (total int) {
	f.t.Helper()
	for more := true; more; more = b.Cursor != "" {
		count, next, err := f.Bulk(f.ctx, b)
		f.ok(err)
		total, b.Cursor = total+count, next
	}
	return total
}

// kill fails leases for good.
func (f *fixture) kill(leases []job.Lease, text func(job.Job) string) {
	f.t.Helper()
	reports := make([]job.Report, len(leases))
	for i, lease := range leases {
		reports[i] = job.Report{Job: lease.Job.ID, Lease: lease.Number, Outcome: job.OutcomeFailed, Permanent: true, Error: text(lease.Job)}
	}
	_, err := f.Finish(f.ctx, reports)
	f.ok(err)
}

func TestEveryFilterFindsWhatAWalkOverAllJobsDoes(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		f := openFixture(t, url, 3)
		defer f.Close()
		random, start := rand.New(rand.NewPCG(1, 2)), f.now
		var ids []int64
		for round := range 30 {
			f.advance(time.Second)
			names := []string{"a", "b", "c", "ab", "d"}
			changes := []func(*Submission){tenant(names[round%5]), queue(names[random.IntN(2)]), func(s *Submission) {
				s.Kind, s.Labels = names[round%4], map[string]string{"round": fmt.Sprint(round % 3), "blank": ""}
			}}
			ids = append(ids, f.submit(1+random.IntN(40), changes...)...)
			f.advance(time.Millisecond)
			ids = append(ids, f.submit(1, append(changes, func(s *Submission) { s.Key = fmt.Sprint("k", round/5) })...)...)
			leases := f.lease(15, "a")
			f.succeed(leases[:len(leases)/3]...)
			f.kill(leases[len(leases)/3:len(leases)*2/3], func(j job.Job) string { return "No Route to " + j.Tenant })
		}
		slices.Reverse(ids)
		jobs := make([]job.Job, len(ids))
		for i, id := range ids {
			jobs[i] = f.get(id)
		}
		middle := start.Add(15 * time.Second)
		for _, test := range []struct {
			filter Filter
			wanted func(job.Job) bool
		}{
			{Filter{}, func(job.Job) bool { return true }},
			{Filter{State: job.Waiting}, func(j job.Job) bool { return j.State == job.Waiting }},
			{Filter{State: job.Running, Kind: "a"}, func(j job.Job) bool { return j.State == job.Running && j.Kind == "a" }},
			{Filter{State: job.Dead, Tenant: "b"}, func(j job.Job) bool { return j.State == job.Dead && j.Tenant == "b" }},
			{Filter{Tenant: "a"}, func(j job.Job) bool { return j.Tenant == "a" }},
			{Filter{Queue: "b"}, func(j job.Job) bool { return j.Queue == "b" }},
			{Filter{Key: "k2"}, func(j job.Job) bool { return j.Key == "k2" }},
			{Filter{Key: "k2", Tenant: "c"}, func(j job.Job) bool { return j.Key == "k2" && j.Tenant == "c" }},
			{Filter{LabelName: "round", LabelValue: "1"}, func(j job.Job) bool { return j.Labels["round"] == "1" }},
			{Filter{Error: "route TO a"}, func(j job.Job) bool { return j.State == job.Dead && strings.HasPrefix(j.Tenant, "a") }},
			{Filter{State: job.Succeeded, Since: middle}, func(j job.Job) bool { return j.State == job.Succeeded && !j.FinishedAt.Before(middle) }},
			{Filter{State: job.Waiting, Until: middle}, func(j job.Job) bool { return j.State == job.Waiting && !j.CreatedAt.After(middle) }},
		} {
			var want []int64
			for _, j := range jobs {
				if test.wanted(j) {
					want = append(want, j.ID)
				}
			}
			what := fmt.Sprintf("%+v", test.filter)
			same(t, what+" has matches", len(want) > 0, true)
			got, _ := f.list(test.filter, 2+len(want)/3)
			same(t, what, fmt.Sprint(got), fmt.Sprint(want))
			same(t, what+" counted", f.bulk(Bulk{Action: Purge, Filter: test.filter, DryRun: true, Limit: 70}), len(want))
		}
		none, _ := f.list(Filter{LabelName: "missing"}, 10)
		same(t, "jobs with a label that none has", len(none), 0)
	})
}

func TestAPageIsBoundedInWorkAndInBytes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.Redis(t))
	rare := f.submit(1, tenant("rare"), func(s *Submission) { s.Kind = "rare" })
	for range scansPerPage + 5 {
		f.submit(scanSize)
	}
	ids, pages := f.list(Filter{Kind: "rare"}, 10)
	same(t, "by a scan", fmt.Sprint(ids, pages > 1), fmt.Sprint(rare, true))
	ids, pages = f.list(Filter{Tenant: "rare", State: job.Waiting}, 10)
	same(t, "by an index", fmt.Sprint(ids, pages), fmt.Sprint(rare, 1))

	large := f.submit(40, tenant("large"), func(s *Submission) { s.Payload = []byte(strings.Repeat("1", job.MaxPayloadBytes)) })
	slices.Reverse(large)
	ids, pages = f.list(Filter{Tenant: "large"}, 1000)
	same(t, "large jobs", fmt.Sprint(ids, pages), fmt.Sprint(large, 2))
}

func TestABulkReplayTakesOneCauseAndSpreadsIt(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.submit(300)
		f.submit(20, func(s *Submission) { s.Kind = "other" })
		for leases := f.lease(250); len(leases) > 0; leases = f.lease(250) {
			f.kill(leases, func(j job.Job) string { return fmt.Sprintf("order %d has no address", j.ID) })
		}
		causes, err := f.Causes(f.ctx, 10)
		f.ok(err)
		same(t, "groups", fmt.Sprint(len(causes), causes[0].Count, causes[1].Kind), "2 300other")
		same(t, "the sample", causes[0].Error, fmt.Sprintf("order %d has no address", causes[0].Job))

		replay := Bulk{Action: Replay, Filter: Filter{State: job.Dead, Cause: causes[0].Cause}, Spread: time.Hour, Limit: 250}
		same(t, "replayed", f.bulk(replay), 300)
		f.audit()
		f.advance(30 * time.Minute)
		counts := f.counts()
		same(t, fmt.Sprint("about half are due: ", counts), counts.Dead == 20 && counts.Due > 90 && counts.Due < 210, true)
		causes, err = f.Causes(f.ctx, 10)
		f.ok(err)
		same(t, "groups left", len(causes), 1)
	})
}

func TestBulkActionsKeepSerialJobsInOrder(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		ids := f.submit(5, serial("s"))
		cancel := Bulk{Action: Cancel, Filter: Filter{State: job.Waiting}, Limit: 4}
		_, _, err := f.Bulk(f.ctx, cancel)
		f.ok(err)
		same(t, "the one not yet cancelled", f.get(ids[0]).State, job.Waiting)
		same(t, "cancelled", f.bulk(cancel), 1)
		same(t, "replayed", f.bulk(Bulk{Action: Replay, Filter: Filter{State: job.Cancelled}, Limit: 2}), 5)
		for _, id := range ids {
			lease := f.leaseOne()
			same(t, "next", lease.Job.ID, id)
			f.succeed(lease)
		}
	})
}

func TestAPurgeErasesJobsInAnyStateWithTheirKeys(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		keyed := func(s *Submission) { s.Key = "k" }
		first := f.submit(1, keyed)[0]
		f.submit(300)
		f.submit(3, serial("s"))
		f.submit(2, tenant("kept"), queue("other"))
		leases := f.lease(30)
		f.succeed(leases[:10]...)
		f.kill(leases[10:20], func(job.Job) string { return "boom" })
		f.sync(syncOf("w", 10))
		f.dispatch()
		same(t, "purged", f.bulk(Bulk{Action: Purge, Filter: Filter{Queue: job.Default}, Limit: 100}), 304)
		f.audit()
		same(t, "counts", f.counts(), job.Counts{Waiting: 2, Due: 2})
		same(t, "a report is refused", f.finish(reportOf(leases[29], job.OutcomeSucceeded)) != nil, true)
		same(t, "the key makes a new job", f.submit(1, keyed)[0] != first, true)
	})
}
