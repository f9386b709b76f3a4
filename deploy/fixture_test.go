//go:build linux

package deploy_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/internal/embedded"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// A site runs the services of Compose files as plain processes. It changes only hosts, ports and paths:
// each host gets a loopback address of its own, each port a free one, and each mount a temporary path.
type site struct {
	t            *testing.T
	secrets      string
	subnet, path string
	hosts, ports map[string]string
}

func newSite(t *testing.T, hosts ...string) *site {
	t.Helper()
	for _, tool := range []string{"docker-compose", "redis-server", "redis-cli", "haproxy", "wget"} {
		testbed.Program(t, tool)
	}
	built, err := programs()
	check(t, err)
	s := &site{
		t: t, secrets: newSecrets(t), path: built + ":" + os.Getenv("PATH"),
		subnet: fmt.Sprintf("127.%d.%d.", 1+rand.N(250), rand.N(250)), hosts: map[string]string{}, ports: map[string]string{},
	}
	for i, host := range hosts {
		s.hosts[host] = fmt.Sprint(s.subnet, i+1)
	}
	// Holding a port on 127.0.0.1 keeps others off it, and leaves it free on the site's addresses.
	for _, port := range []string{"4222", "6222", "6379", "8222", "8900", "8901", "26379"} {
		held, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		t.Cleanup(func() { held.Close() })
		_, s.ports[port], _ = net.SplitHostPort(held.Addr().String())
	}
	return s
}

// A container is a service on one of a site's hosts.
type container struct {
	service
	site          *site
	name, address string
	root          string
	cmd           *exec.Cmd
	process       *embedded.Process
}

func (s *site) create(host, name string, from service) *container {
	t := s.t
	t.Helper()
	c := &container{service: withImage(t, from), site: s, name: name + " on " + host, address: s.hosts[host], root: t.TempDir()}
	for _, v := range c.Volumes {
		if v.Type == "volume" {
			check(t, os.MkdirAll(c.root+v.Target, 0o700))
			continue
		}
		check(t, os.MkdirAll(filepath.Dir(c.root+v.Target), 0o700))
		check(t, os.WriteFile(c.root+v.Target, []byte(c.localize(read(t, v.Source))), 0o400))
	}
	t.Cleanup(func() {
		c.kill()
		if log, _ := os.ReadFile(c.root + "/log"); t.Failed() {
			t.Logf("%s:\n%s", c.name, log[max(0, len(log)-3000):])
		}
	})
	return c
}

var mappable = regexp.MustCompile(`/data\b|/etc/ninesharp/|\b(0\.0\.0\.0|127\.0\.0\.1)\b|\b[a-z][\w-]*:\d+\b|\b\d{4,5}\b`)

func (c *container) localize(text string) string {
	return mappable.ReplaceAllStringFunc(text, func(word string) string {
		host, port, _ := strings.Cut(word, ":")
		switch s := c.site; {
		case word[0] == '/':
			return c.root + word
		case strings.Contains(word, "."):
			return c.address
		case s.hosts[host] != "" && s.ports[port] != "":
			return s.hosts[host] + ":" + s.ports[port]
		case s.ports[word] != "":
			return s.ports[word]
		}
		return word
	})
}

// command is docker compose exec.
func (c *container) command(ctx context.Context, words ...string) *exec.Cmd {
	args := []string{"-i", "PATH=" + c.site.path, "TMPDIR=" + c.root}
	for name, value := range c.Environment {
		args = append(args, name+"="+c.localize(value))
	}
	for _, word := range words {
		args = append(args, c.localize(word))
	}
	cmd := exec.CommandContext(ctx, "env", args...)
	cmd.Dir = c.root
	return cmd
}

func (c *container) start() {
	t := c.site.t
	t.Helper()
	log, err := os.OpenFile(c.root+"/log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	check(t, err)
	defer log.Close()
	c.cmd = c.command(context.Background(), slices.Concat(c.Entrypoint, c.Command)...)
	c.cmd.Stdout, c.cmd.Stderr = log, log
	c.process, err = embedded.StartProcess(c.cmd)
	check(t, err)
}

func (c *container) kill() {
	if c.process != nil {
		c.process.Kill()
	}
}

// stop is docker compose stop, but fails where that would kill.
func (c *container) stop() {
	t := c.site.t
	t.Helper()
	grace, err := time.ParseDuration(c.Grace)
	check(t, err)
	check(t, c.cmd.Process.Signal(syscall.SIGTERM))
	select {
	case <-c.process.Exited():
		if !c.cmd.ProcessState.Success() {
			t.Fatalf("%s stopped with %v", c.name, c.cmd.ProcessState)
		}
	case <-time.After(grace):
		t.Fatalf("%s outlasted its grace period of %v", c.name, grace)
	}
}

// healthy runs the service's health check, if it has one.
func (c *container) healthy() bool {
	select {
	case <-c.process.Exited():
		c.site.t.Fatalf("%s ended with %v", c.name, c.cmd.ProcessState)
	default:
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return c.Healthcheck.Test == nil || c.command(ctx, c.Healthcheck.Test[1:]...).Run() == nil
}

// up is docker compose up --wait.
func up(t *testing.T, containers ...*container) {
	t.Helper()
	for _, c := range containers {
		c.start()
	}
	for _, c := range containers {
		await(t, c.name+" to be healthy", c.healthy)
	}
}

// await is for conditions that cost a process to test.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	testbed.Eventually(t, what, func() bool {
		if done() {
			return true
		}
		time.Sleep(200 * time.Millisecond)
		return false
	})
}
