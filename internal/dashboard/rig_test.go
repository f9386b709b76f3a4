package dashboard_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	adminToken = "an-admin-token-for-the-dashboard"
	hostile    = `"'><img src=x onerror=alert(1)></title></pre></textarea>`
)

// rig is a whole node, and an admin's client of it.
type rig struct {
	*testing.T
	node *node.Node
	api  *client.Client
}

func start(t *testing.T, cfg node.Config) *rig {
	t.Helper()
	cfg.Listen, cfg.NATSListen, cfg.Data = "127.0.0.1:0", "127.0.0.1:0", t.TempDir()
	if cfg.Redis == "" {
		cfg.Redis = testbed.AnyRedis(t)
	}
	r := &rig{T: t}
	var err error
	r.node, err = node.Start(t.Context(), cfg)
	r.must(err)
	t.Cleanup(func() { r.must(r.node.Close()) })
	r.api, err = r.node.Client()
	r.must(err)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) submit(kind string, opts ...job.Option) int64 {
	r.Helper()
	return r.submitMany(1, kind, opts...)
}

// submitMany returns the id of the last.
func (r *rig) submitMany(n int, kind string, opts ...job.Option) int64 {
	r.Helper()
	results, err := r.api.SubmitMany(r.Context(), slices.Repeat([]job.Spec{job.Spec{Kind: kind}.With(opts...)}, n))
	r.must(err)
	r.must(results[n-1].Err)
	return results[n-1].Job.ID
}

// kill makes n dead jobs, and returns the id of the last. In message, %d stands for a job's own id.
func (r *rig) kill(n int, kind, message string, opts ...job.Option) int64 {
	r.Helper()
	last := r.submitMany(n, kind, append(opts, job.Queue("doomed"))...)
	for n > 0 {
		leases, err := r.api.LeaseMany(r.Context(), client.LeaseRequest{Worker: hostile, Queues: []string{"doomed"}, Length: time.Hour, Wait: time.Minute}, 500)
		r.must(err)
		var reports []job.Report
		for _, l := range leases {
			text := strings.ReplaceAll(message, "%d", fmt.Sprint(l.Job.ID))
			reports = append(reports, job.Report{Job: l.Job.ID, Lease: l.Number, Outcome: job.OutcomeFailed, Error: text, Permanent: true})
		}
		refusals, err := r.api.ReportMany(r.Context(), reports)
		r.must(errors.Join(append(refusals, err)...))
		n -= len(leases)
	}
	return last
}

func (r *rig) job(id int64) job.Job {
	r.Helper()
	j, err := r.api.Get(r.Context(), id)
	r.must(err)
	return j
}

func (r *rig) counts() job.Counts {
	r.Helper()
	stats, err := r.api.Stats(r.Context())
	r.must(err)
	return stats.Jobs
}

func (r *rig) schedule(tenant, name, cron, zone string) {
	r.Helper()
	_, err := r.api.PutSchedule(r.Context(), job.ScheduleSpec{Tenant: tenant, Name: name, Cron: cron, Zone: zone, Missed: job.MissedOnce, Job: job.Spec{Kind: name}})
	r.must(err)
}

func (r *rig) token(role job.Role, tenant string) string {
	r.Helper()
	made, err := r.api.CreateToken(r.Context(), job.Token{Name: string(role), Role: role, Tenant: tenant})
	r.must(err)
	return made.Secret
}

func jobPage(id int64) string { return fmt.Sprint("/ui/job?id=", id) }

// visitor is a browser that runs no script.
type visitor struct {
	*rig
	http   *http.Client
	header http.Header
}

func (r *rig) visitor() *visitor {
	jar, _ := cookiejar.New(nil)
	return &visitor{r, &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}, http.Header{}}
}

func (r *rig) signedIn(token string) *visitor {
	r.Helper()
	v := r.visitor()
	v.post("/ui/sign-in", "token", token).is(http.StatusOK, "Sign out")
	return v
}

func (v *visitor) get(path string) shown {
	v.Helper()
	return v.do(http.MethodGet, path, nil)
}

func (v *visitor) post(path string, pairs ...any) shown {
	v.Helper()
	return v.do(http.MethodPost, path, withValues(url.Values{}, pairs))
}

func withValues(form url.Values, pairs []any) url.Values {
	for pair := range slices.Chunk(pairs, 2) {
		form.Set(fmt.Sprint(pair[0]), fmt.Sprint(pair[1]))
	}
	return form
}

func (v *visitor) do(method, path string, form url.Values) shown {
	v.Helper()
	request, err := http.NewRequestWithContext(v.Context(), method, v.node.URL+path, strings.NewReader(form.Encode()))
	v.must(err)
	request.Header = v.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.http.Do(request)
	v.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	v.must(err)
	return shown{v, response.Request.URL.String(), response.StatusCode, response.Header, string(body)}
}
