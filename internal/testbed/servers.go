// Package testbed gives each test real servers of its own, and ways to break the links to them.
package testbed

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/alicebob/miniredis/v2"

	"github.com/ninesharp/ninesharp/internal/embedded"
)

// EachRedis runs test in the parallel subtests "miniredis" and "redis", each with the URL of a fresh server.
func EachRedis(t *testing.T, test func(t *testing.T, url string)) {
	t.Helper()
	t.Run("miniredis", func(t *testing.T) {
		t.Parallel()
		test(t, Miniredis(t))
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		test(t, Redis(t))
	})
}

// AnyRedis returns the URL of a fresh real Redis if one is installed, and otherwise of a miniredis.
func AnyRedis(t testing.TB) string {
	t.Helper()
	if embedded.FindRedis() == "" && !redisRequired() {
		return Miniredis(t)
	}
	return Redis(t)
}

// Miniredis returns the URL of a fresh miniredis.
func Miniredis(t testing.TB) string {
	t.Helper()
	return "redis://" + miniredis.RunT(t).Addr()
}

// NeedRedis returns the path of a real Redis server. Without one it skips the test,
// or fails it if NINESHARP_TEST_REDIS is "required".
func NeedRedis(t testing.TB) string {
	t.Helper()
	path := embedded.FindRedis()
	if path == "" && redisRequired() {
		t.Fatal("NINESHARP_TEST_REDIS=required, but PATH has neither redis-server nor valkey-server")
	}
	if path == "" {
		t.Skip("PATH has neither redis-server nor valkey-server")
	}
	return path
}

func redisRequired() bool { return os.Getenv("NINESHARP_TEST_REDIS") == "required" }

// Redis returns the URL of a fresh real Redis that saves nothing. Without one it does as NeedRedis does.
func Redis(t testing.TB) string {
	t.Helper()
	path := NeedRedis(t)
	// Redis cannot pick its own port, and another test may take the one picked for it.
	var err error
	for range 10 {
		port := freePort(t)
		if err = startRedis(t, path, port); err == nil {
			return "redis://127.0.0.1:" + port
		}
	}
	t.Fatal(err)
	return ""
}

func startRedis(t testing.TB, path, port string) error {
	t.Helper()
	dir := t.TempDir()
	logFile := filepath.Join(dir, "redis.log")
	process, err := embedded.StartProcess(exec.Command(path,
		"--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", dir, "--logfile", logFile))
	if err != nil {
		return err
	}
	t.Cleanup(process.Kill)
	Eventually(t, "Redis to start", func() bool {
		select {
		case <-process.Exited():
			log, _ := os.ReadFile(logFile)
			err = fmt.Errorf("%s did not start:\n%s", path, log)
			return true
		default:
			log, _ := os.ReadFile(logFile)
			return strings.Contains(string(log), "Ready to accept connections")
		}
	})
	return err
}

func freePort(t testing.TB) string {
	t.Helper()
	listener := listen(t)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

// NATS returns the URL of a fresh NATS server with JetStream.
func NATS(t testing.TB) string {
	t.Helper()
	server, err := embedded.StartNATS(embedded.NATSConfig{Listen: "127.0.0.1:0", Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server.URL
}
