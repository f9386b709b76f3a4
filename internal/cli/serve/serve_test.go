//go:build unix

package serve_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// payloads records each acknowledged job's payload by its id.
type payloads struct{ sync.Map }

func (p *payloads) submit(s *served, payload string) error {
	id, err := s.post(`{"kind":"keep","payload":` + payload + `}`)
	if err == nil {
		p.Store(id, payload)
	}
	return err
}

func (p *payloads) wantAllIn(s *served) {
	s.t.Helper()
	c := s.client()
	for id, payload := range p.Range {
		if j, err := c.Get(s.t.Context(), id.(int64)); err != nil || string(j.Payload) != payload {
			s.t.Fatalf("job %d: got payload %s and error %v, want %s", id, j.Payload, err, payload)
		}
	}
}

func TestServeKeepsEveryAcknowledgedJobWhenKilled(t *testing.T) {
	t.Parallel()
	testbed.NeedRedis(t)
	data := filepath.Join(t.TempDir(), "my jobs")
	var acknowledged payloads
	var count atomic.Int64
	for round := range int64(3) {
		s := startServe(t, data)
		var submitters sync.WaitGroup
		for submitter := range 8 {
			submitters.Go(func() {
				for i := 0; !s.hasExited(); i++ {
					if acknowledged.submit(s, fmt.Sprintf("[%d,%d,%d]", round, submitter, i)) == nil {
						count.Add(1)
					}
				}
			})
		}
		enough := count.Load() + 150
		testbed.Eventually(t, "a stream of submits", func() bool { return count.Load() >= enough })
		s.kill()
		submitters.Wait()
	}
	acknowledged.wantAllIn(startServe(t, data))
}

func TestServeSavesMiniredisAndCarriesItsJobsOver(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	var acknowledged payloads

	s := startServe(t, data, withoutRedis)
	s.wantOutput(data, "miniredis", "a crash loses", "apt install redis-server")
	s.must(acknowledged.submit(s, `"saved in time"`))
	testbed.Eventually(t, "a save", func() bool {
		saved, _ := os.ReadFile(filepath.Join(data, "miniredis", "appendonly.aof"))
		return strings.Contains(string(saved), "saved in time")
	})
	s.kill()

	s = startServe(t, data, withoutRedis)
	s.must(acknowledged.submit(s, `"saved at stop"`))
	s.pressCtrlC()
	s.wantExit(output.ExitOK)

	s = startServe(t, data, withoutRedis)
	acknowledged.wantAllIn(s)
	s.kill()

	t.Run("to a real Redis", func(t *testing.T) {
		testbed.NeedRedis(t)
		s := startServe(t, data)
		s.wantOutput("every change is synced")
		acknowledged.wantAllIn(s)
		s.pressCtrlC()
		s.wantExit(output.ExitOK)
		launchServe(t, data, withoutRedis).wantExit(output.ExitFailure, "the data of a real Redis")
	})
}

func TestServeRefusesADirectoryThatAnotherHolds(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	first := startServe(t, data)
	launchServe(t, data).wantExit(output.ExitFailure, "another ninesharp is using it")
	_, err := first.post(`{"kind":"unharmed"}`)
	first.must(err)
}

func TestServeExitsWithTheCauseWhenItsRedisDies(t *testing.T) {
	t.Parallel()
	testbed.NeedRedis(t)
	data, err := os.MkdirTemp("", "") // short enough to reach the socket directly
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(data) })
	s := startServe(t, data)
	child := redis.NewClient(&redis.Options{Network: "unix", Addr: filepath.Join(data, "redis", "redis.sock")})
	defer child.Close()
	pid, err := strconv.Atoi(child.InfoMap(t.Context(), "server").Item("Server", "process_id"))
	s.must(err)
	s.must(syscall.Kill(pid, syscall.SIGKILL))
	s.wantExit(output.ExitFailure, "signal: killed", "redis.log")
}

func TestCtrlCLetsRequestsFinishAndEndsLongPolls(t *testing.T) {
	t.Parallel()
	s := startServe(t, t.TempDir())
	submit := s.openRequest("/v1/jobs", `{"kind":"late"}`)
	poll := s.openRequest("/v1/leases", `{"worker":"w","queues":["empty"],"wait":"60s"}`)
	s.pressCtrlC()
	s.awaitStopping()
	if got := submit(); got != "201 Created" {
		t.Errorf("the submit got %s", got)
	}
	if got := poll(); got != "204 No Content" {
		t.Errorf("the poll got %s", got)
	}
	s.wantExit(output.ExitOK)
}

func TestASecondCtrlCExitsAtOnce(t *testing.T) {
	t.Parallel()
	s := startServe(t, t.TempDir(), withoutRedis)
	s.openRequest("/v1/jobs", `{"kind":"never sent"}`)
	s.pressCtrlC()
	s.awaitStopping()
	s.pressCtrlC()
	s.wantExit(output.ExitFailure)
}

func TestTheBannerShowsGivenServersWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	redisURL, natsURL := testbed.Miniredis(t), testbed.NATS(t)
	s := startServe(t, t.TempDir(), "NINESHARP_SHARDS=",
		"NINESHARP_REDIS="+redisURL+"?client_name=hunter2",
		"NINESHARP_NATS="+strings.Replace(natsURL, "//", "//hunter2@", 1))
	s.wantOutput(redisURL, natsURL)
	if strings.Contains(s.output(), "hunter2") {
		t.Errorf("a secret is in:\n%s", s.output())
	}
}

func TestTheDemoRunsItsOwnJobsAndTheBannersButNoOthers(t *testing.T) {
	t.Parallel()
	for name, env := range map[string][]string{"miniredis": {withoutRedis}, "redis": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if env == nil {
				testbed.NeedRedis(t)
			}
			s := startServe(t, t.TempDir(), append(env, "NINESHARP_DEMO=true", "NINESHARP_NAMESPACE=other")...)
			bystander, err := s.post(`{"kind":"send-receipt"}`)
			s.must(err)
			invited, err := s.post(bannerCurl.FindStringSubmatch(s.output())[2])
			s.must(err)

			c := s.client()
			testbed.Eventually(t, "the banner's job to succeed", func() bool {
				j, err := c.Get(t.Context(), invited)
				return err == nil && j.State == job.Succeeded
			})
			testbed.Eventually(t, "made-up jobs to succeed and to die", func() bool {
				stats, err := c.Stats(t.Context())
				return err == nil && stats.Jobs.Succeeded > 1 && stats.Jobs.Dead > 0
			})
			if j, err := c.Get(t.Context(), bystander); err != nil || j.State != job.Waiting || j.Attempts != 0 {
				t.Errorf("a job outside the demo's queue is %s after %d attempts (error %v)", j.State, j.Attempts, err)
			}
			s.pressCtrlC()
			s.wantExit(output.ExitOK, `ran your "hello" job`)
		})
	}
}
