package store_test

import (
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
)

func TestTickets_ASubmitIssuesItsOwnOnlyWhenThereIsNothingToDecide(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		var published []store.Issued
		f.PublishWith(func(issued []store.Issued) { published = append(published, issued...) })
		f.SetTenant("capped", storetest.MaxRunning(0))
		f.OfferSlots("w", 4)

		f.SubmitN(2)
		f.SubmitOne(storetest.RunAt(f.Now.Add(time.Second)))
		f.SubmitOne(storetest.Tenant("capped"))
		storetest.Equal(t, "tickets for due jobs of a free tenant", storetest.CountTickets(published), 2)
		f.SubmitN(3)
		f.SubmitOne()
		storetest.Equal(t, "tickets once there is a backlog", storetest.CountTickets(published), 2)
		f.Audit()
		storetest.Equal(t, "leases", len(f.Claim("w", 4, published...)), 2)
	})
}

func TestTickets_AnEarlyOneMakesItsWorkerWaitForTheRunTime(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		const wait = 7 * time.Millisecond
		runAt := f.Now.Add(wait)
		kept, moved := f.SubmitOne(storetest.RunAt(runAt)), f.SubmitOne(storetest.RunAt(runAt))
		f.SubmitOne(storetest.RunAt(f.Now.Add(store.Lead + time.Millisecond)))
		f.OfferSlots("w", 10)
		issued, _, err := f.Shards()[0].Dispatch(f.Ctx, store.Lead)
		f.Must(err)
		storetest.Equal(t, "tickets", storetest.CountTickets(issued), 2)
		f.Must(storetest.ErrorOf(f.Edit(f.Ctx, moved, store.Edit{Run: &store.When{After: time.Hour}})))
		f.Audit()

		leases := f.SendSync(storetest.NewSync("w", 10, issued...)).Reply.Leases
		storetest.Equal(t, "leases", len(leases), 1)
		storetest.Equal(t, "job", leases[0].Job.ID, kept)
		storetest.Equal(t, "wait", leases[0].StartIn, wait)
		storetest.Equal(t, "start", leases[0].Job.StartedAt.Time, runAt)
	})
}

func TestReports_AWholeLeaseBatchFinishesAsItsJobsWouldOneByOne(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		leaseTen := func() ([]job.Lease, []job.Report) {
			f.SubmitN(5, storetest.Tenant("a b"))
			f.SubmitN(5, storetest.Kind("other"))
			leases := f.LeaseUpTo(10)
			reports := make([]job.Report, len(leases))
			for i, lease := range leases {
				reports[i] = storetest.ReportOf(lease, job.OutcomeSucceeded)
			}
			return leases, reports
		}
		refusals := func(reports []job.Report) (count int) {
			answers, err := f.Finish(f.Ctx, reports)
			f.Must(err)
			for _, answer := range answers {
				if answer != nil {
					count++
				}
			}
			return count
		}

		_, reports := leaseTen()
		storetest.Equal(t, "refusals of a batch", refusals(reports), 0)
		storetest.Equal(t, "refusals of its repeat", refusals(reports), 0)
		_, reports = leaseTen()
		storetest.Equal(t, "refusals of a batch that is there twice", refusals(append(reports, reports...)), 0)

		leases, reports := leaseTen()
		f.Must(f.Cancel(f.Ctx, leases[3].Job.ID, true))
		storetest.Equal(t, "refusals after a cancel", refusals(reports), 1)

		leases, reports = leaseTen()
		f.Must(storetest.ErrorOf(f.Renew(f.Ctx, leases[3].Number, time.Second)))
		f.Advance(time.Second)
		storetest.Equal(t, "refusals after a lease was shortened", refusals(reports), 1)
		f.SweepAll()
		f.SucceedAll()

		_, reports = leaseTen()
		f.Advance(storetest.LeaseLength)
		storetest.Equal(t, "refusals at the deadline", refusals(reports), 10)
		storetest.Equal(t, "counts", f.Counts(), job.Counts{Succeeded: 39, Cancelled: 1, Running: 10})
		f.Audit()
	})
}
