//go:build unix

package work_test

import (
	"context"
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

// worksite is a node on real Redis, and a directory for ninesharp work processes to run in.
type worksite struct {
	t      *testing.T
	node   *node.Node
	client *client.Client
	dir    string
}

func newWorksite(t *testing.T) *worksite {
	t.Helper()
	s := &worksite{t: t, dir: t.TempDir()}
	redis := testbed.Redis(t)
	testbed.Binary(t) // built before any lease is running
	var err error
	s.node, err = node.Start(t.Context(), node.Config{Listen: "127.0.0.1:0", Redis: redis, NATS: testbed.NATS(t)})
	s.must(err)
	t.Cleanup(func() { s.must(s.node.Close()) })
	s.client, err = client.New(s.node.URL)
	s.must(err)
	t.Cleanup(s.client.Close)
	return s
}

func (s *worksite) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *worksite) submit(kind string, count int) []int64 {
	s.t.Helper()
	specs := make([]job.Spec, count)
	for i := range specs {
		specs[i] = job.Define[int](kind).New(i)
	}
	results, err := s.client.SubmitMany(s.t.Context(), specs)
	s.must(err)
	ids := make([]int64, count)
	for i, result := range results {
		s.must(result.Err)
		ids[i] = result.Job.ID
	}
	return ids
}

func (s *worksite) get(id int64) job.Job {
	s.t.Helper()
	j, err := s.client.Get(s.t.Context(), id)
	s.must(err)
	return j
}

// wantSuccess waits for a job to finish.
func (s *worksite) wantSuccess(id int64, attempts int) job.Job {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	j, err := s.client.Wait(ctx, id)
	s.must(err)
	if j.State != job.Succeeded || j.Attempts != attempts {
		s.t.Fatalf("job %d: got %s after %d attempts, want success after %d; errors %v", id, j.State, j.Attempts, attempts, j.Errors)
	}
	return j
}

// awaitLines returns the lines that commands have written to a file, once there are so many.
func (s *worksite) awaitLines(name string, count int) (lines []string) {
	s.t.Helper()
	testbed.Eventually(s.t, "commands to write to "+name, func() bool {
		text, _ := os.ReadFile(filepath.Join(s.dir, name))
		lines = strings.Split(string(text), "\n")
		return len(lines) > count
	})
	return lines[:count]
}

// workProcess leads its process group, as it would in a terminal.
type workProcess struct {
	site *worksite
	cmd  *exec.Cmd
	log  string
}

func (s *worksite) work(flags, script string) *workProcess {
	s.t.Helper()
	log, err := os.CreateTemp(s.dir, "log")
	s.must(err)
	defer log.Close()
	args := append([]string{"work", "--nats", s.node.NATSURL}, strings.Fields(flags)...)
	p := &workProcess{site: s, log: log.Name(), cmd: exec.Command(testbed.Binary(s.t), append(args, "--", "sh", "-c", script)...)}
	p.cmd.Dir, p.cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + s.dir}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.must(p.cmd.Start())
	s.t.Cleanup(func() {
		p.kill()
		if s.t.Failed() {
			s.t.Logf("work %s said:\n%s", flags, p.output())
		}
	})
	return p
}

func (p *workProcess) output() string {
	printed, _ := os.ReadFile(p.log)
	return string(printed)
}

func (p *workProcess) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// drain signals the worker's whole group, as a terminal does.
func (p *workProcess) drain(signal syscall.Signal) {
	p.site.t.Helper()
	p.site.must(syscall.Kill(-p.cmd.Process.Pid, signal))
	testbed.Eventually(p.site.t, "the drain to begin", func() bool { return strings.Contains(p.output(), "draining") })
}

func (p *workProcess) wantCleanExit() {
	p.site.t.Helper()
	defer time.AfterFunc(time.Minute, func() { _ = p.cmd.Process.Kill() }).Stop()
	p.site.must(p.cmd.Wait())
}
