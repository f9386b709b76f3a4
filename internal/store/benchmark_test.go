package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// BenchmarkSync is the store's part of a busy worker's round: report a batch, claim the next,
// and issue tickets for the one after. An operation is one job.
func BenchmarkSync(b *testing.B) {
	for _, size := range []int{1, 10, 200} {
		b.Run(fmt.Sprint("batch=", size), func(b *testing.B) {
			f := storetest.New(b, testbed.Redis(b))
			f.SubmitN(b.N+size, storetest.Payload(fmt.Sprintf(`"%098d"`, 0)))
			f.Advance(time.Second)
			b.ResetTimer()
			var last storetest.Synced
			for done := 0; done < b.N; {
				sync := storetest.NewSync("worker", 2*size, last.Issued...)
				sync.Free = size + storetest.CountTickets(last.Issued)
				for _, lease := range last.Leases {
					sync.Reports = append(sync.Reports, job.Report{Job: lease.Job.ID, Lease: lease.Number, Outcome: job.OutcomeSucceeded})
				}
				last = f.SendSync(sync)
				done += len(sync.Reports)
			}
		})
	}
}
