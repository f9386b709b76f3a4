//go:build unix

package serve_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// served is a ninesharp serve process, which leads its process group as it would in a terminal.
type served struct {
	t      *testing.T
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
	url    string
}

const withoutRedis = "PATH="

var bannerCurl = regexp.MustCompile(`curl (http://\S+)/v1/jobs -d '(.*)'\n`)

// launchServe takes its flags as environment variables, each NAME=value.
func launchServe(t *testing.T, data string, env ...string) *served {
	t.Helper()
	s := &served{t: t, log: filepath.Join(t.TempDir(), "output"), exited: make(chan struct{})}
	log, err := os.Create(s.log)
	s.must(err)
	defer log.Close()
	s.cmd = exec.Command(testbed.Binary(t), "serve", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0", "--data", data)
	s.cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir()}, env...)
	s.cmd.Stdout, s.cmd.Stderr = log, log
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.must(s.cmd.Start())
	go func() {
		_ = s.cmd.Wait()
		close(s.exited)
	}()
	t.Cleanup(func() {
		_ = s.cmd.Process.Signal(syscall.SIGTERM)
		<-s.exited
	})
	return s
}

func startServe(t *testing.T, data string, env ...string) *served {
	t.Helper()
	s := launchServe(t, data, env...)
	testbed.Eventually(t, "the banner", func() bool { return s.hasExited() || bannerCurl.MatchString(s.output()) })
	s.wantOutput("ninesharp is ready")
	s.url = bannerCurl.FindStringSubmatch(s.output())[1]
	return s
}

func (s *served) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%v\nserve said:\n%s", err, s.output())
	}
}

func (s *served) output() string {
	printed, _ := os.ReadFile(s.log)
	return string(printed)
}

func (s *served) wantOutput(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		if !strings.Contains(s.output(), text) {
			s.t.Fatalf("want %q in:\n%s", text, s.output())
		}
	}
}

func (s *served) hasExited() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

func (s *served) wantExit(status int, texts ...string) {
	s.t.Helper()
	testbed.Eventually(s.t, "serve to exit", s.hasExited)
	if s.cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("got %v, want status %d:\n%s", s.cmd.ProcessState, status, s.output())
	}
	s.wantOutput(texts...)
}

func (s *served) pressCtrlC() { s.must(syscall.Kill(-s.cmd.Process.Pid, syscall.SIGINT)) }

func (s *served) kill() {
	s.must(s.cmd.Process.Kill())
	<-s.exited
}

func (s *served) client() *client.Client {
	c, err := client.New(s.url)
	s.must(err)
	return c
}

// post submits once, as curl would, and returns the id if the job was acknowledged.
func (s *served) post(body string) (int64, error) {
	reply, err := http.Post(s.url+"/v1/jobs", "application/x-www-form-urlencoded", strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusCreated {
		return 0, fmt.Errorf("submit answered %s", reply.Status)
	}
	var created struct{ ID int64 }
	err = json.NewDecoder(reply.Body).Decode(&created)
	return created.ID, err
}

// openRequest returns once the server is waiting for the body of a POST.
func (s *served) openRequest(path, body string) (finish func() string) {
	s.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	s.must(err)
	s.t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", path, len(body))
	replies := bufio.NewReader(conn)
	status := func() string {
		reply, err := http.ReadResponse(replies, nil)
		s.must(err)
		defer reply.Body.Close()
		return reply.Status
	}
	status()
	return func() string {
		fmt.Fprint(conn, body)
		return status()
	}
}

func (s *served) awaitStopping() {
	testbed.Eventually(s.t, "serve to be stopping", func() bool { return strings.Contains(s.output(), "Stopping.") })
}
