package dashboard_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/internal/testbed"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/node"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	adminToken = "an-admin-token-for-the-dashboard"
	markup     = `"'><img src=x onerror=alert(1)></title></pre></textarea>`
)

// fixture is a whole node, and an admin's client of it.
type fixture struct {
	*testing.T
	node *node.Node
	api  *client.Client
}

func newFixture(t *testing.T, cfg node.Config) *fixture {
	t.Helper()
	cfg.Listen = "127.0.0.1:0"
	cfg.NATSListen = "127.0.0.1:0"
	cfg.Data = t.TempDir()
	if cfg.Redis == "" {
		cfg.Redis = testbed.AnyRedis(t)
	}
	f := &fixture{T: t}
	var err error
	f.node, err = node.Start(t.Context(), cfg)
	f.must(err)
	t.Cleanup(func() { f.must(f.node.Close()) })
	f.api, err = f.node.Client()
	f.must(err)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) submit(kind string, opts ...job.Option) int64 {
	f.Helper()
	return f.submitMany(1, kind, opts...)
}

// submitMany returns the id of the last.
func (f *fixture) submitMany(n int, kind string, opts ...job.Option) int64 {
	f.Helper()
	results, err := f.api.SubmitMany(f.Context(), slices.Repeat([]job.Spec{job.Spec{Kind: kind}.With(opts...)}, n))
	f.must(err)
	f.must(results[n-1].Err)
	return results[n-1].Job.ID
}

// makeDead makes n dead jobs, and returns the id of the last. In message, %d stands for a job's own id.
func (f *fixture) makeDead(n int, kind, message string, opts ...job.Option) int64 {
	f.Helper()
	last := f.submitMany(n, kind, append(opts, job.Queue("doomed"))...)
	for n > 0 {
		leases, err := f.api.LeaseMany(f.Context(), client.LeaseRequest{Worker: markup, Queues: []string{"doomed"}, Length: time.Hour, Wait: time.Minute}, 500)
		f.must(err)
		var reports []job.Report
		for _, l := range leases {
			text := strings.ReplaceAll(message, "%d", fmt.Sprint(l.Job.ID))
			reports = append(reports, job.Report{Job: l.Job.ID, Lease: l.Number, Outcome: job.OutcomeFailed, Error: text, Permanent: true})
		}
		refusals, err := f.api.ReportMany(f.Context(), reports)
		f.must(errors.Join(append(refusals, err)...))
		n -= len(leases)
	}
	return last
}

func (f *fixture) job(id int64) job.Job {
	f.Helper()
	j, err := f.api.Get(f.Context(), id)
	f.must(err)
	return j
}

func (f *fixture) counts() job.Counts {
	f.Helper()
	stats, err := f.api.Stats(f.Context())
	f.must(err)
	return stats.Jobs
}

func (f *fixture) schedule(tenant, name, cron, zone string) {
	f.Helper()
	_, err := f.api.PutSchedule(f.Context(), job.ScheduleSpec{Tenant: tenant, Name: name, Cron: cron, Zone: zone, Missed: job.MissedOnce, Job: job.Spec{Kind: name}})
	f.must(err)
}

func (f *fixture) token(role job.Role, tenant string) string {
	f.Helper()
	made, err := f.api.CreateToken(f.Context(), job.Token{Name: string(role), Role: role, Tenant: tenant})
	f.must(err)
	return made.Secret
}

func jobPage(id int64) string { return fmt.Sprint("/ui/job?id=", id) }
