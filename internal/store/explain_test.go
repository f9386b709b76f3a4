package store

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

func TestAWaitingJobSaysWhyItHasNotStarted(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		because := func(id int64, codes, text string) {
			t.Helper()
			reasons, err := f.Explain(f.ctx, id)
			f.ok(err)
			var got []string
			for _, reason := range reasons {
				got = append(got, string(reason.Code))
			}
			same(t, "reasons", strings.Join(got, " "), codes)
			same(t, fmt.Sprint(reasons, " says ", text), strings.Contains(fmt.Sprint(reasons), text), true)
		}
		changeQueue := func(c job.QueueChange) {
			_, err := f.ChangeQueue(f.ctx, job.Default, c)
			f.ok(err)
		}
		ids := f.submit(5, at(f.now.Add(time.Minute)))
		last := ids[4]
		because(last, "not_due no_worker", "another 1m0s")
		f.advance(time.Minute)
		f.sync(syncOf("w", 0))
		because(last, "backlog", "behind 4 more")
		f.advance(silence)
		because(last, "no_worker", `queue "default"`)

		f.setTenant(job.Default, capOf(1))
		lease := f.leaseOne()
		because(lease.Job.ID, "", "")
		because(last, "tenant_cap", "cap of 1 ")
		f.setTenant(job.Default, job.TenantChange{MaxRunning: job.Clear[int](), Rate: job.Set(0.5)})
		changeQueue(job.QueueChange{Rate: job.Set(0.25)})
		f.leaseOne()
		because(last, "tenant_rate queue_rate", "0.25 a second")
		f.advance(6 * time.Second)
		f.setTenant(job.Default, job.TenantChange{Paused: job.Set(true)})
		changeQueue(job.QueueChange{Paused: job.Set(true)})
		because(last, "tenant_paused queue_paused", "is paused")

		line := f.submit(2, tenant("other"), serial("s"))
		because(line[1], "in_line queue_paused", fmt.Sprint(line[0]))
	})
}

func TestJobsDueLaterAreCountedByTheMinute(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		start := f.now
		f.submit(1, at(start.Add(time.Second)))
		f.submit(2, at(start.Add(5*time.Second)))
		f.submit(3, at(start.Add(time.Minute)), queue("other"))
		f.submit(4, at(start.Add(119*time.Second)))
		f.submit(5, at(start.Add(3*time.Minute)))
		f.advance(2 * time.Second)
		_, counts, err := f.DueLater(f.ctx, 3)
		f.ok(err)
		same(t, "counts", fmt.Sprint(counts), "[2 7 0]")

		spread := make([]Submission, 2100) // more spans than one script reads
		for i := range spread {
			spread[i] = submission(at(start.Add(time.Hour+time.Duration(i/3)*10*time.Second)), queue(fmt.Sprint(i%3)))
		}
		_, err = f.Submit(f.ctx, spread)
		f.ok(err)
		_, counts, err = f.DueLater(f.ctx, 200)
		f.ok(err)
		for minute := 60; minute < 176; minute++ {
			same(t, fmt.Sprint("minute ", minute), counts[minute], 18)
		}
	})
}
