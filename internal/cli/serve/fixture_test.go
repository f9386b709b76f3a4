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
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// fixture is a ninesharp serve process, which leads its process group as it would in a terminal.
type fixture struct {
	t      *testing.T
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
	url    string
}

const (
	withoutRedis = "PATH="
	// natsByVariables leaves out the flag --nats-listen, which would override NINESHARP_NATS.
	natsByVariables = "NINESHARP_NATS_LISTEN=127.0.0.1:0"
)

var bannerCurl = regexp.MustCompile(`curl (http://\S+)/v1/jobs -d '(.*)'\n`)

// launch starts the process, and does not wait for it to be ready. It takes flags as environment variables, each NAME=value.
func launch(t *testing.T, data string, env ...string) *fixture {
	t.Helper()
	return launchProgram(t, testbed.Binary(t), data, env...)
}

func launchProgram(t *testing.T, program, data string, env ...string) *fixture {
	t.Helper()
	f := &fixture{t: t, log: filepath.Join(t.TempDir(), "output"), exited: make(chan struct{})}
	log, err := os.Create(f.log)
	f.must(err)
	defer log.Close()
	f.cmd = exec.Command(program, "serve", "--listen", "127.0.0.1:0", "--data", data)
	if !slices.Contains(env, natsByVariables) {
		f.cmd.Args = append(f.cmd.Args, "--nats-listen", "127.0.0.1:0")
	}
	f.cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir()}, env...)
	f.cmd.Stdout, f.cmd.Stderr = log, log
	f.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	f.must(f.cmd.Start())
	go func() {
		_ = f.cmd.Wait()
		close(f.exited)
	}()
	t.Cleanup(func() {
		_ = f.cmd.Process.Signal(syscall.SIGTERM)
		<-f.exited
	})
	return f
}

// newFixture is launch for a node that should start, and returns once it is ready.
func newFixture(t *testing.T, data string, env ...string) *fixture {
	t.Helper()
	return launch(t, data, env...).awaitReady()
}

func (f *fixture) awaitReady() *fixture {
	f.t.Helper()
	testbed.Eventually(f.t, "the banner", func() bool { return f.hasExited() || bannerCurl.MatchString(f.output()) })
	f.wantOutput("ninesharp is ready")
	f.url = bannerCurl.FindStringSubmatch(f.output())[1]
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v\nserve said:\n%s", err, f.output())
	}
}

func (f *fixture) output() string {
	printed, _ := os.ReadFile(f.log)
	return string(printed)
}

func (f *fixture) wantOutput(texts ...string) {
	f.t.Helper()
	for _, text := range texts {
		if !strings.Contains(f.output(), text) {
			f.t.Fatalf("want %q in:\n%s", text, f.output())
		}
	}
}

func (f *fixture) hasExited() bool {
	select {
	case <-f.exited:
		return true
	default:
		return false
	}
}

func (f *fixture) wantExit(status int, texts ...string) {
	f.t.Helper()
	testbed.Eventually(f.t, "serve to exit", f.hasExited)
	if f.cmd.ProcessState.ExitCode() != status {
		f.t.Fatalf("got %v, want status %d:\n%s", f.cmd.ProcessState, status, f.output())
	}
	f.wantOutput(texts...)
}

func (f *fixture) pressCtrlC() { f.must(syscall.Kill(-f.cmd.Process.Pid, syscall.SIGINT)) }

func (f *fixture) kill() {
	f.must(f.cmd.Process.Kill())
	<-f.exited
}

func (f *fixture) client() *client.Client {
	c, err := client.New(f.url)
	f.must(err)
	return c
}

// post submits once, as curl would, and returns the id if the job was acknowledged.
func (f *fixture) post(body string) (int64, error) {
	reply, err := http.Post(f.url+"/v1/jobs", "application/x-www-form-urlencoded", strings.NewReader(body))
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

// openRequest returns once the server is waiting for the body of a POST. Finish sends it, and returns the status.
func (f *fixture) openRequest(path, body string) (finish func() string) {
	f.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(f.url, "http://"))
	f.must(err)
	f.t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", path, len(body))
	replies := bufio.NewReader(conn)
	status := func() string {
		reply, err := http.ReadResponse(replies, nil)
		f.must(err)
		defer reply.Body.Close()
		return reply.Status
	}
	status() // 100 Continue
	return func() string {
		fmt.Fprint(conn, body)
		return status()
	}
}

func (f *fixture) awaitStopping() {
	testbed.Eventually(f.t, "serve to be stopping", func() bool { return strings.Contains(f.output(), "Stopping.") })
}
