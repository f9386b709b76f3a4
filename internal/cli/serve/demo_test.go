//go:build unix

package serve_test

import (
	"slices"
	"testing"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestTheDemoFillsTheDashboardAndLeavesNoScheduleBehind(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := startServe(t, dir, "NINESHARP_DEMO=true")
	c := s.client()
	for kind, shows := range map[string]func(job.Job) bool{
		"fulfil-order":      func(j job.Job) bool { return len(j.Steps) > 0 },
		"export-archive":    func(j job.Job) bool { return j.Progress != nil && j.Checkpoint != nil },
		"post-ledger-entry": func(j job.Job) bool { return j.WaitsFor != 0 },
		"charge-card":       func(j job.Job) bool { return j.State == job.Dead },
	} {
		testbed.Eventually(t, kind+" to show what it is for", func() bool {
			page, err := c.JobPage(t.Context(), job.Filter{}.Kind(kind), "", 0)
			return err == nil && slices.ContainsFunc(page.Items, shows)
		})
	}
	testbed.Eventually(t, "a spike of scheduled jobs", func() bool {
		forecast, err := c.Forecast(t.Context())
		return err == nil && slices.ContainsFunc(forecast.Minutes, func(m job.ForecastMinute) bool { return m.Scheduled > 100 })
	})
	s.pressCtrlC()
	s.wantExit(output.ExitOK, "Dashboard")

	left, err := startServe(t, dir).client().SchedulePage(t.Context(), client.ScheduleFilter{}, "", 0)
	if err != nil || len(left.Items) > 0 {
		t.Errorf("%d schedules are left (error %v)", len(left.Items), err)
	}
}
