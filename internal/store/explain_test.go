package store_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
)

func TestExplain_AWaitingJobSaysWhyItHasNotStarted(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		wantReasons := func(id int64, codes, text string) {
			t.Helper()
			reasons, err := f.Explain(f.Ctx, id)
			f.Must(err)
			var got []string
			for _, reason := range reasons {
				got = append(got, string(reason.Code))
			}
			storetest.Equal(t, "reasons", strings.Join(got, " "), codes)
			storetest.Contains(t, "reasons", fmt.Sprint(reasons), text)
		}
		ids := f.SubmitN(5, storetest.RunAt(f.Now.Add(time.Minute)))
		last := ids[4]
		wantReasons(last, "not_due no_worker", "another 1m0s")
		f.Advance(time.Minute)
		f.SendSync(storetest.NewSync("w", 0))
		wantReasons(last, "backlog", "behind 4 more")
		f.Advance(10 * time.Second) // after which a silent worker no longer counts
		wantReasons(last, "no_worker", `queue "default"`)

		f.SetTenant(job.Default, storetest.MaxRunning(1))
		lease := f.LeaseOne()
		wantReasons(lease.Job.ID, "", "")
		wantReasons(last, "tenant_cap", "cap of 1 ")
		f.SetTenant(job.Default, job.TenantChange{MaxRunning: job.Clear[int](), Rate: job.Set(0.5)})
		f.SetQueue(job.Default, job.QueueChange{Rate: job.Set(0.25)})
		f.LeaseOne()
		wantReasons(last, "tenant_rate queue_rate", "0.25 a second")
		f.Advance(6 * time.Second)
		f.SetTenant(job.Default, job.TenantChange{Paused: job.Set(true)})
		f.SetQueue(job.Default, job.QueueChange{Paused: job.Set(true)})
		wantReasons(last, "tenant_paused queue_paused", "is paused")

		serial := f.SubmitN(2, storetest.Tenant("other"), storetest.Serial("s"))
		wantReasons(serial[1], "in_line queue_paused", fmt.Sprint(serial[0]))
	})
}
