package node_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestMonitoring_DeadJobShowsInMetricsAlertAndHistory(t *testing.T) {
	t.Parallel()
	var text atomic.Value
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var alert struct{ Event, Text string }
		if json.NewDecoder(r.Body).Decode(&alert) == nil && alert.Event == "jobs.dead" {
			text.Store(alert.Text)
		}
	}))
	t.Cleanup(webhook.Close)
	cfg := node.Config{Listen: "127.0.0.1:0", Redis: testbed.AnyRedis(t), NATS: testbed.NATS(t)}
	working := newFixture(t, cfg)
	cfg.AlertURL = webhook.URL
	watching := newFixture(t, cfg)

	c, err := working.Client()
	must(t, err)
	_, err = c.Submit(t.Context(), double.New(1))
	must(t, err)
	lease, _, err := c.Lease(t.Context(), client.LeaseRequest{Worker: "w"})
	must(t, err)
	must(t, c.Report(t.Context(), job.Report{Job: lease.Job.ID, Lease: lease.Number, Outcome: job.OutcomeFailed, Error: "boom", Permanent: true}))

	reply, err := webhook.Client().Get(working.URL + "/metrics")
	must(t, err)
	defer reply.Body.Close()
	if scrape, _ := io.ReadAll(reply.Body); !strings.Contains(string(scrape), `ninesharp_jobs_died_total{kind="double",queue="default"} 1`) {
		t.Errorf("the scrape is:\n%s", scrape)
	}
	testbed.Eventually(t, "an alert", func() bool { return text.Load() != nil })
	if got := text.Load().(string); !strings.HasPrefix(got, "ninesharp: 1 job of kind `double` died.") {
		t.Errorf("the alert says: %s", got)
	}
	c, err = watching.Client()
	must(t, err)
	history, err := c.History(t.Context(), job.LastDay)
	must(t, err)
	if last := history.Points[94:]; last[0].Dead+last[1].Dead != 1 {
		t.Errorf("the history ends with %+v", last)
	}
}

func TestConfig_BadAlertURLIsRefusedWithoutBeingQuoted(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"localhost/s3cret", "ftp://localhost/s3cret", "https:///s3cret", "http://u:s3cret/x@localhost"} {
		cfg := localConfig(t)
		cfg.AlertURL = address
		if err := cfg.Validate(); err == nil || !strings.HasPrefix(err.Error(), "--alert-url: expected") || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
