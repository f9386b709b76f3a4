//go:build unix

package javascript_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

const queue = "js.example" // its consumer's name needs encoding

// site is a node that asks for tokens, on its own NATS server.
type site struct {
	*client.Client
	t    *testing.T
	nats string
}

func newSite(t *testing.T) *site {
	t.Helper()
	_, err := exec.LookPath("node")
	if err == nil {
		_, err = os.Stat("node_modules")
	}
	if err != nil && os.Getenv("NINESHARP_TEST_REDIS") == "required" {
		t.Fatalf("install Node.js, and run npm ci here: %v", err)
	} else if err != nil {
		t.Skipf("needs Node.js, and npm ci here: %v", err)
	}
	s := &site{t: t}
	sources, _ := filepath.Glob("*.js")
	for _, source := range sources { // so that the test cache notices a change
		_, err := os.Stat(source)
		s.must(err)
	}
	n, err := node.Start(t.Context(), node.Config{
		Listen: "127.0.0.1:0", NATSListen: "127.0.0.1:0", Redis: testbed.AnyRedis(t), Data: t.TempDir(), AdminToken: "the-admin-token",
	})
	s.must(err)
	t.Cleanup(func() { s.must(n.Close()) })
	s.Client, err = n.Client()
	s.must(err)
	token, err := s.CreateToken(t.Context(), job.Token{Name: "js", Role: job.RoleWorker})
	s.must(err)
	s.nats = "nats://" + token.Secret + "@" + n.NATSURL[strings.LastIndexAny(n.NATSURL, "/@")+1:]
	return s
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) work(lease time.Duration) *exec.Cmd {
	s.t.Helper()
	var said bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), "node", "main.js", s.nats, queue, fmt.Sprint(lease.Milliseconds()))
	cmd.Stdout, cmd.Stderr = &said, &said
	s.must(cmd.Start())
	s.t.Cleanup(func() {
		if _ = cmd.Wait(); said.Len() > 0 {
			s.t.Errorf("the worker said:\n%s", &said)
		}
	})
	return cmd
}

func (s *site) submit(kind, payload string, opts ...job.Option) int64 {
	s.t.Helper()
	j, err := s.Submit(s.t.Context(), job.Define[json.RawMessage](kind, job.Queue(queue)).New([]byte(payload), opts...))
	s.must(err)
	return j.ID
}

func (s *site) await(id int64, what string, ready func(job.Job) bool) (j job.Job) {
	s.t.Helper()
	testbed.Eventually(s.t, what, func() bool {
		var err error
		j, err = s.Get(s.t.Context(), id)
		s.must(err)
		return ready(j)
	})
	return j
}

// ending waits for a job to finish, and describes it.
func (s *site) ending(id int64) (job.Job, string) {
	s.t.Helper()
	j := s.await(id, "the job finishes", func(j job.Job) bool { return j.State.Finished() })
	if j.State == job.Dead {
		return j, fmt.Sprint("dead ", j.Attempts, " ", j.Errors[0].Error)
	}
	return j, fmt.Sprint(j.State, " ", j.Attempts, " ", string(j.Result))
}

func TestTheWorkerReportsEachOutcomeAndStopsCleanly(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	worker := s.work(time.Hour)
	want := map[int64]string{
		s.submit("greet", `{}`): "dead 1 Error: expected a name",
		s.submit("greet", `{"name":"`+strings.Repeat("x", job.MaxResultBytes)+`"}`): "dead 1 Error: expected at most 65536 bytes of JSON",
		s.submit("other", `{}`, job.MaxAttempts(2), job.Backoff(0, 0)):              "dead 2 Error: no handler for kind other",
	}
	for i := range 60 {
		priority := []job.Priority{job.High, job.Normal, job.Low}[i%3]
		id := s.submit("greet", fmt.Sprintf(`{"name":"Zoë\t%d"}`, i), priority, job.Tenant(fmt.Sprint("a.b ", i%4)))
		want[id] = fmt.Sprintf(`succeeded 1 "Hello, Zoë\t%d"`, i)
	}
	for id, want := range want {
		if _, got := s.ending(id); got != want {
			t.Errorf("got %.100s, want %s", got, want)
		}
	}

	j, got := s.ending(s.submit("trial", `{"milliseconds":300}`))
	if len(j.Steps) != 3 || got != `succeeded 1 "Your trial has ended: `+string(j.Steps[0].Result[1:]) || j.StartedAt.Before(j.Steps[1].Until.Time) {
		t.Errorf("got %s, started at %v, with the steps %+v", got, j.StartedAt, j.Steps)
	}

	id := s.submit("count", `{"to":5}`)
	s.await(id, "the start", func(j job.Job) bool { return j.Attempts > 0 })
	s.must(worker.Process.Signal(syscall.SIGTERM))
	defer time.AfterFunc(time.Minute, func() { _ = worker.Process.Kill() }).Stop()
	s.must(worker.Wait())
	if _, got := s.ending(id); got != `succeeded 1 {"from":0}` {
		t.Errorf("the job that was running at the stop: got %s", got)
	}
}

func TestAKilledWorkersJobGoesOnFromItsCheckpoint(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	victim := s.work(3 * time.Second)
	id := s.submit("count", `{"to":100000}`)
	s.await(id, "a checkpoint", func(j job.Job) bool { return j.Checkpoint != nil })
	s.must(victim.Process.Kill())
	saved := string(s.await(id, "the lease ends", func(j job.Job) bool { return j.State == job.Waiting }).Checkpoint)
	_, err := s.Edit(t.Context(), id, job.Payload(map[string]int{"to": 1}))
	s.must(err)
	s.work(time.Hour)
	if j, got := s.ending(id); got != `succeeded 2 {"from":`+saved+`}` || j.Progress == nil {
		t.Errorf("got %s and progress %v, want it to go on from %s", got, j.Progress, saved)
	}
}

func TestAJobThatOutlastsItsLeaseRunsOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.work(4 * time.Second)
	if _, got := s.ending(s.submit("wait", `{"milliseconds":6000}`)); got != "succeeded 1 null" {
		t.Errorf("got %s", got)
	}
}
