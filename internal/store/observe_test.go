package store_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
)

// recorder is an observer that keeps a line for each call.
type recorder []string

func (r *recorder) Started(queue string, late time.Duration, jobs int) {
	*r = append(*r, fmt.Sprint(jobs, " started in ", queue, " ", late, " late"))
}

func (r *recorder) Ended(e store.Ended) {
	*r = append(*r, fmt.Sprintf("%d %s %s in %s after %v, dead %v", e.Jobs, e.Kind, e.Outcome, e.Queue, e.Took, e.Dead))
}

func (r *recorder) Skipped(schedule store.ScheduleName, occasions int) {
	*r = append(*r, fmt.Sprint(schedule.Name, " skipped ", occasions))
}

// want checks the lines since the last check, in any order.
func (r *recorder) want(t *testing.T, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, []string(*r), cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Fatalf("heard (-want +got):\n%s", diff)
	}
	*r = nil
}

func TestObserver_HearsOfEachStartAndEndOnce(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		heard := &recorder{}
		f.Observe(heard)
		f.SubmitN(3, storetest.Kind("a"))
		f.SubmitN(2, storetest.Kind("b"), storetest.RunAt(f.Now.Add(-time.Hour)))
		f.Advance(40 * time.Millisecond)
		claim := storetest.NewSync("w", 5, f.OfferSlots("w", 5)...)
		claimed := f.SendSync(claim).Leases
		heard.want(t, "5 started in default 40ms late")

		f.Advance(time.Second)
		storetest.Equal(t, "leases of a repeat", len(f.SendSync(claim).Leases), 5)
		done := storetest.NewSync("w", 0)
		for _, lease := range claimed {
			done.Reports = append(done.Reports, storetest.ReportOf(lease, job.OutcomeSucceeded))
		}
		f.SendSync(done)
		f.SendSync(done)
		heard.want(t, "3 a succeeded in default after 1s, dead false", "2 b succeeded in default after 1s, dead false")

		f.SubmitN(5, storetest.Queue("q"))
		leases := f.LeaseUpTo(5, "q")
		f.Report(storetest.ReportOf(leases[0], job.OutcomeFailed))
		f.Report(storetest.PermanentFailure(leases[1], ""))
		f.Report(storetest.ReportOf(leases[2], job.OutcomeSnoozed))
		f.Must(f.Release(f.Ctx, leases[3].Number))
		f.Advance(storetest.LeaseLength)
		f.SweepAll()
		heard.want(t, "5 started in q 0s late", "1 test failed in q after 0s, dead false", "1 test failed in q after 0s, dead true",
			"1 test snoozed in q after 0s, dead false", "1 test released in q after 0s, dead false",
			"1 test lease_expired in q after 30s, dead false")

		f.AddSchedules("s", 1, f.Now)
		due := f.TakeDue(1)
		for range 2 { // the second is stale
			f.Fire(due, func(firing *store.Firing) { firing.Skipped = 3 })
		}
		f.Advance(time.Minute)
		f.Fire(f.TakeDue(1), func(firing *store.Firing) { firing.Alone = true })
		heard.want(t, "s0000 skipped 3", "s0000 skipped 1")
	})
}
