package testbed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/internal/embedded"
)

// RedisServer is a real Redis, or a sentinel, that a test can kill, freeze and start again.
type RedisServer struct {
	URL, Address, Port string

	t       testing.TB
	dir     string
	args    []string
	options redis.Options // for Do and Try
	pid     int
	process *embedded.Process
}

// Security is what a server demands of its clients and its peers. The zero value demands nothing.
type Security struct {
	// Certs, if set, makes the server speak only TLS, and ask for a client's certificate.
	Certs *Certs
	// Password is the default user's, and SentinelPassword that of the sentinels.
	Password, SentinelPassword string
}

// StartRedis starts a server that saves nothing unless the lines of configuration say otherwise.
func StartRedis(t testing.TB, config ...string) *RedisServer {
	t.Helper()
	return Security{}.StartRedis(t, config...)
}

// StartRedis is like the function [StartRedis], with a secured server.
func (s Security) StartRedis(t testing.TB, config ...string) *RedisServer {
	t.Helper()
	defaults := []string{`save ""`, "repl-diskless-sync-delay 0", fmt.Sprintf("masterauth %q", s.Password)}
	return s.start(t, s.Password, append(defaults, config...))
}

func (s Security) start(t testing.TB, password string, config []string, args ...string) *RedisServer {
	t.Helper()
	NeedRedis(t)
	// Redis cannot pick its own port, and another test may take the one picked for it.
	var err error
	for range 10 {
		r := s.configure(t, password, config, args)
		err = r.launch()
		if err == nil {
			t.Cleanup(r.Kill)
			return r
		}
	}
	t.Fatal(err)
	return nil
}

// configure picks a port and writes the configuration file of a server that is not yet started.
func (s Security) configure(t testing.TB, password string, config, args []string) *RedisServer {
	t.Helper()
	r := &RedisServer{Port: freePort(t), t: t, dir: t.TempDir(), args: args}
	r.Address = "127.0.0.1:" + r.Port
	r.URL = s.url("", r.Address)
	r.options = redis.Options{Addr: r.Address, Password: password, Protocol: 2, DisableIdentity: true, ReadTimeout: waitTimeout, DialerRetries: 1}

	lines := []string{"bind 127.0.0.1", fmt.Sprintf("dir %q", r.dir), "logfile redis.log", fmt.Sprintf("requirepass %q", password)}
	if s.Certs == nil {
		lines = append(lines, "port "+r.Port)
	} else {
		r.options.TLSConfig = s.Certs.Client(t)
		lines = append(lines,
			"port 0", "tls-port "+r.Port, "tls-replication yes", "tls-cluster yes",
			fmt.Sprintf("tls-cert-file %q", s.Certs.ServerCert),
			fmt.Sprintf("tls-key-file %q", s.Certs.ServerKey),
			fmt.Sprintf("tls-ca-cert-file %q", s.Certs.CA))
	}
	lines = append(lines, config...)
	text := strings.ReplaceAll(strings.Join(lines, "\n")+"\n", anyPort, freePort(t))
	must(t, os.WriteFile(filepath.Join(r.dir, "redis.conf"), []byte(text), 0o600))
	return r
}

// anyPort stands for a free port in a line of configuration.
const anyPort = "<port>"

func (s Security) url(topology, rest string) string {
	scheme := "redis"
	if s.Certs != nil {
		scheme = "rediss"
	}
	if s.Password != "" {
		rest = ":" + s.Password + "@" + rest
	}
	return scheme + topology + "://" + rest
}

func (r *RedisServer) launch() (err error) {
	logFile := filepath.Join(r.dir, "redis.log")
	_ = os.Remove(logFile) // there is none at first
	cmd := exec.Command(NeedRedis(r.t), append([]string{filepath.Join(r.dir, "redis.conf")}, r.args...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	r.process, err = embedded.StartProcess(cmd)
	if err != nil {
		return err
	}
	r.pid = cmd.Process.Pid
	Eventually(r.t, "Redis to start", func() bool {
		log, _ := os.ReadFile(logFile)
		select {
		case <-r.process.Exited():
			err = fmt.Errorf("%s did not start:\n%s%s", cmd.Path, &stderr, log)
			return true
		default:
			return strings.Contains(string(log), "Ready to accept connections") || strings.Contains(string(log), "+monitor")
		}
	})
	return err
}

// Kill ends the server with SIGKILL.
func (r *RedisServer) Kill() { r.process.Kill() }

// Restart kills the server, and starts it on the same port and files.
func (r *RedisServer) Restart() {
	r.t.Helper()
	r.Kill()
	Eventually(r.t, "the port to be free", func() bool { return r.launch() == nil })
}

// Do sends a command on a connection of its own, and fails the test if it is refused.
func (r *RedisServer) Do(args ...any) *redis.Cmd {
	r.t.Helper()
	answer := r.Try(args...)
	must(r.t, answer.Err())
	return answer
}

// Try is Do for a command that may fail.
func (r *RedisServer) Try(args ...any) *redis.Cmd {
	options := r.options
	client := redis.NewClient(&options)
	defer client.Close()
	return client.Do(context.Background(), args...)
}

// Info returns a field of INFO.
func (r *RedisServer) Info(name string) string {
	r.t.Helper()
	_, rest, _ := strings.Cut(r.Do("info", "everything").Val().(string), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// AwaitReplicas returns once n replicas confirm the server's writes.
func (r *RedisServer) AwaitReplicas(n int) {
	r.t.Helper()
	Eventually(r.t, "the replicas to catch up", func() bool {
		return strings.Count(r.Do("info", "replication").Val().(string), "state=online") >= n
	})
}
