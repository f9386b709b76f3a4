package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// BenchmarkSync is the store's part of a busy worker's round: report a batch, claim the next,
// and issue tickets for the one after. An operation is one job.
func BenchmarkSync(b *testing.B) {
	for _, size := range []int{1, 10, 200} {
		b.Run(fmt.Sprint("batch=", size), func(b *testing.B) {
			f := storetest.NewSharded(b, testbed.Redis(b), 1)
			f.SubmitN(b.N+size, func(s *store.Submission) { s.Payload = fmt.Appendf(nil, `"%098d"`, 0) })
			f.Advance(time.Second)
			b.ResetTimer()
			var last storetest.Synced
			for done := 0; done < b.N; {
				sync := storetest.NewSync("worker", 2*size, last.Issued...)
				sync.Free = size + storetest.CountTickets(last.Issued)
				for _, grant := range last.Leases {
					sync.Reports = append(sync.Reports, job.Report{Job: grant.Job.ID, Lease: grant.Number, Outcome: job.OutcomeSucceeded})
				}
				last = f.SendSync(sync)
				done += len(sync.Reports)
			}
		})
	}
}
