package node_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

// natsWith starts a server from the text of a configuration file, and returns its URL.
func natsWith(t *testing.T, config string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "nats.conf")
	must(t, os.WriteFile(path, []byte(config), 0o600))
	options, err := server.ProcessConfigFile(path)
	must(t, err)
	return startNATS(t, options).ClientURL()
}

func accountWith(limits string) string {
	return fmt.Sprintf("jetstream {}\naccounts { A { jetstream { %s }, users: [{user: u, password: p}] } }\nno_auth_user: u", limits)
}

func onNATS(t *testing.T, config string) *fixture {
	cfg := localConfig(t)
	cfg.NATS = natsWith(t, config)
	return newFixture(t, cfg)
}

func (f *fixture) work(handle worker.Handler, options ...worker.Option) {
	w, err := worker.New(connect(f.t, f.NATSURL), append(options, worker.Drain(0))...)
	must(f.t, err)
	w.HandleDefault(handle)
	stopped := make(chan error, 1)
	go func() { stopped <- w.Run(f.t.Context()) }()
	f.t.Cleanup(func() { must(f.t, <-stopped) })
}

func (f *fixture) awaitAlarm(code job.AlarmCode, remedy string) {
	f.t.Helper()
	testbed.Eventually(f.t, "the alarm "+string(code), func() bool {
		health, err := f.admin().Diagnose(f.t.Context())
		must(f.t, err)
		return slices.ContainsFunc(health.Alarms, func(a job.Alarm) bool { return a.Code == code && strings.Contains(a.Text, remedy) })
	})
}

func TestNATSLimits_JobsRunWithinThem(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{
		"no memory store":      "jetstream { max_memory_store: 0, max_file_store: 1GB }",
		"none for the account": accountWith("max_mem: 0, max_file: 1GB"),
		"few consumers":        accountWith("max_consumers: 10"),
		"max bytes required":   accountWith("max_bytes_required: true, max_mem: 8MB, max_file: 8MB"),
		"all three":            accountWith("max_bytes_required: true, max_mem: 0, max_file: 1GB, disk_max_stream_bytes: 1MB, max_consumers: 10"),
		"few pending":          "jetstream { limits { max_ack_pending: 100 } }",
		"small pulls":          "jetstream { limits { max_request_batch: 5 } }",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := onNATS(t, config)
			f.work(func(context.Context, *worker.Job[json.RawMessage]) error { return nil }, worker.Concurrency(50))
			const tenants = 20 // each has a message of its own, so the worker learns to ask for many
			for round := range int64(3) {
				var specs []job.Spec
				for tenant := range tenants {
					specs = append(specs, double.New(1, job.Tenant(fmt.Sprint(tenant))))
				}
				_, err := f.admin().SubmitMany(t.Context(), specs)
				must(t, err)
				testbed.Eventually(t, "the jobs to succeed", func() bool {
					stats, err := f.admin().Stats(t.Context())
					return err == nil && stats.Jobs.Succeeded == (round+1)*tenants
				})
			}
		})
	}
}

func TestNATSLimits_AResultThatDoesNotFitFailsOnlyItsJob(t *testing.T) {
	t.Parallel()
	f := onNATS(t, "jetstream {}\nmax_payload: 64KB")
	f.work(func(_ context.Context, j *worker.Job[json.RawMessage]) error {
		var size int
		_ = json.Unmarshal(j.Args, &size)
		return j.SetResult(strings.Repeat("x", size))
	})
	for _, c := range []struct {
		size int
		want job.State
	}{{job.MaxResultBytes - 2, job.Dead}, {1000, job.Succeeded}} {
		j, err := f.admin().Submit(t.Context(), double.New(c.size))
		must(t, err)
		j, err = f.admin().Wait(t.Context(), j.ID)
		must(t, err)
		if j.State != c.want || (j.State == job.Dead && !strings.Contains(j.Errors[0].Error, "max_payload")) {
			t.Errorf("with a result of %d bytes: got %s with %v, want %s", c.size, j.State, j.Errors, c.want)
		}
	}
}

func TestNATSLimits_ThatNoStreamFitsAreAnAlarm(t *testing.T) {
	t.Parallel()
	f := onNATS(t, accountWith("max_streams: 1"))
	f.work(func(context.Context, *worker.Job[json.RawMessage]) error { return nil })
	f.awaitAlarm(job.AlarmJetStream, "maximum number of streams")
}
