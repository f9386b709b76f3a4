package worker_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

// With this variable, the test binary is a worker process that a test may kill.
const workerVariable = "NINESHARP_TEST_WORKER"

func TestMain(m *testing.M) {
	if settings := os.Getenv(workerVariable); settings != "" {
		workAsProcess(settings)
	}
	m.Run()
}

func workAsProcess(settings string) {
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // ends with the test, however that does
		os.Exit(1)
	}()
	var url string
	var lease time.Duration
	_, err := fmt.Sscanf(settings, "%s %d", &url, &lease)
	check(err)
	journal, err := os.OpenFile("journal", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	check(err)
	nc, err := worker.Connect(url)
	check(err)
	w, err := worker.New(nc, worker.Concurrency(40), worker.Lease(lease))
	check(err)
	worker.Handle(w, fiveSteps, process{journal}.fiveSteps)
	worker.Handle(w, inLine, process{journal}.inLine)
	check(w.Run(context.Background()))
}

// process holds a worker process's handlers. All processes append to one journal, which orders what they did.
type process struct{ journal *os.File }

func (p process) note(words ...any) {
	_, err := fmt.Fprintln(p.journal, words...)
	check(err)
}

func (process) die() {
	self, err := os.FindProcess(os.Getpid())
	check(err)
	check(self.Kill())
	select {}
}

// site is nodes on a real Redis, and a directory for worker processes.
type site struct {
	t         *testing.T
	nats, dir string
	clients   []*client.Client
}

func newSite(t *testing.T, nodes int) *site {
	t.Helper()
	redis := testbed.Redis(t)
	s := &site{t: t, nats: testbed.NATS(t), dir: t.TempDir()}
	for range nodes {
		n, err := node.Start(t.Context(), node.Config{Listen: "127.0.0.1:0", Redis: redis, NATS: s.nats})
		s.must(err)
		t.Cleanup(func() { s.must(n.Close()) })
		c, err := n.Client()
		s.must(err)
		s.clients = append(s.clients, c)
	}
	return s
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// supervise keeps a worker process running until the test ends.
func (s *site) supervise(lease time.Duration) {
	self, err := os.Executable()
	s.must(err)
	done := make(chan struct{})
	s.t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for s.t.Context().Err() == nil {
			cmd := exec.CommandContext(s.t.Context(), self)
			cmd.Dir, cmd.Env = s.dir, append(os.Environ(), fmt.Sprintf("%s=%s %d", workerVariable, s.nats, lease))
			_, _ = cmd.StdinPipe() // Wait closes it
			if said, _ := cmd.CombinedOutput(); len(said) > 0 {
				s.t.Logf("a worker said:\n%s", said)
			}
		}
	}()
}

// journal returns the whole lines written so far.
func (s *site) journal() []string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "journal"))
	lines := strings.Split(string(text), "\n")
	return lines[:len(lines)-1]
}
