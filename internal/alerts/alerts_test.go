package alerts

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/stats"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestAlerts_OneFromAllNodesThenWhatHappenedSince(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		const quiet = time.Second
		f := newFixture(t, url)
		f.fail("mail", 1, true)
		stop := f.startNodes(3, quiet)
		first := f.expectAlert(stats.JobsDead, 1, "1 job of kind `mail` died.")

		var counters stats.Counters
		counters.Ended(store.Ended{Kind: "mail", Outcome: job.OutcomeFailed, Jobs: 2, Dead: true})
		counters.Ended(store.Ended{Kind: "report", Outcome: job.OutcomeFailed, Jobs: 5, Dead: true})
		must(t, stats.New(f.store).AddCounters(t.Context(), &counters))
		second := f.expectAlert(stats.JobsDead, 7, "7 jobs died, 5 of kind `report`.")

		counters.Skipped(store.ScheduleName{Tenant: "acme", Name: "nightly"}, 2)
		must(t, stats.New(f.store).AddCounters(t.Context(), &counters))
		f.expectAlert(stats.ScheduleSkipped, 2, "Schedule `nightly` of tenant `acme` skipped 2 occasions.")
		stop()
		if gap := second.At.Sub(first.At.Time); gap < quiet || f.tries.Load() != 3 || f.log.Len() > 0 {
			t.Errorf("%d alerts, the second after %v, and the log: %s", f.tries.Load(), gap, &f.log)
		}
	})
}

func TestWebhook_RetriedAndItsURLNeverLogged(t *testing.T) {
	t.Parallel()
	for cause, status := range map[string]int32{"answered 500": 500, "redirects are not followed": 307, "did not answer": 0} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, testbed.AnyRedis(t))
			f.status.Store(status)
			f.fail("mail", 2, true)
			stop := f.startNodes(1, time.Hour)
			testbed.Eventually(t, "a second try", func() bool { return f.tries.Load() >= 2 })
			f.fail("mail", 1, true)
			tries := f.tries.Load()
			testbed.Eventually(t, "another try", func() bool { return f.tries.Load() > tries })
			f.status.Store(http.StatusNoContent)
			f.expectAlert(stats.JobsDead, 3, "3 jobs of kind `mail` died.")
			stop()
			if log := f.log.String(); strings.Count(log, cause) != 1 || strings.Contains(log, "s3cret") {
				t.Errorf("the log is: %s", log)
			}
		})
	}
}

func TestConditions_DeliveredEvenIfOverByTheRetry(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AnyRedis(t))
	f.status.Store(http.StatusBadGateway)
	f.fail("mail", 50_000, false)
	f.fail("report", 10, false)
	f.startNodes(1, time.Hour)
	testbed.Eventually(t, "a try", func() bool { return f.tries.Load() > 0 })
	var counters stats.Counters
	counters.Ended(store.Ended{Kind: "mail", Outcome: job.OutcomeSucceeded, Jobs: 50_000})
	counters.Ended(store.Ended{Kind: "report", Outcome: job.OutcomeSucceeded, Jobs: 10})
	must(t, stats.New(f.store).AddCounters(t.Context(), &counters))
	tries := f.tries.Load()
	testbed.Eventually(t, "another try", func() bool { return f.tries.Load() > tries })
	f.status.Store(http.StatusNoContent)
	f.expectAlert(stats.JobsFailing, 50_010, "Jobs of kind `mail` are failing: 50,000 of 50,000 attempts in the last five minutes. So are those of 1 other kind.")
}

func TestConditions_UnattendedMeansDueJobsNoWorkerAndNoPause(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AnyRedis(t))
	for queue, n := range map[string]int{"alone": 3, "also": 2, "paused": 10, "served": 20} {
		f.submit(queue, n, -time.Minute)
	}
	f.submit("later", 40, time.Hour)
	_, err := f.store.ChangeQueue(t.Context(), "paused", job.QueueChange{Paused: job.Set(true)})
	must(t, err)
	_, err = f.store.Lease(t.Context(), store.LeaseRequest{Worker: "w", Queues: []string{"served"}, Count: 1, Length: time.Hour})
	must(t, err)
	slow := conditions{store: f.store, unattendedFor: time.Hour}
	if msg, err := slow.unattended(t.Context()); err != nil || msg != (message{}) {
		t.Errorf("at first sight: %+v, %v", msg, err)
	}
	f.startNodes(1, time.Hour)
	f.expectAlert(stats.QueueUnattended, 5, "Queue `alone` has 3 due jobs and no worker. The same goes for 2 jobs in 1 other queue.")
}

func TestConditions_FullRedisIsReported(t *testing.T) {
	t.Parallel()
	redis := testbed.StartRedis(t)
	f := newFixture(t, redis.URL)
	redis.Do("config", "set", "maxmemory", 500_000)
	f.startNodes(1, time.Hour)
	testbed.Eventually(t, "an alert", func() bool { return f.tries.Load() > 0 })
	f.mu.Lock()
	defer f.mu.Unlock()
	if a := f.received[0]; a.Event != stats.StoreFilling || a.Count < 100 || !strings.Contains(a.Text, "of its maxmemory") {
		t.Errorf("got %+v", a)
	}
}

func TestText_NamesStayTextInAChat(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"Müller & Co/send_mail":          "`Müller & Co/send_mail`",
		"<!channel> @everyone":           "`‹!channel› ＠everyone`",
		"` *b* [x](https://example.com)": "`ˋ *b* [x](https∶//example.com)`",
		"a\u202eb\u2028c":                "`a\ufffdb\ufffdc`",
	} {
		if got := describeDead(map[string]int64{name: 1, stats.Rest: 2}).text; !strings.HasPrefix(got, "3 jobs died, 1 of kind "+want+".") {
			t.Errorf("%q: got %s", name, got)
		}
	}
}
