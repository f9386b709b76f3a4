// Package testbed gives each test real servers of its own, and ways to break them and the connections to them.
package testbed

import (
	"net"
	"os"
	"strconv"
	"testing"

	"github.com/alicebob/miniredis/v2"

	"github.com/ninesharp/ninesharp/internal/embedded"
)

const anyLoopbackPort = "127.0.0.1:0"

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
	if findRedis() == "" && !toolsRequired() {
		return Miniredis(t)
	}
	return Redis(t)
}

// Miniredis returns the URL of a fresh miniredis.
func Miniredis(t testing.TB) string {
	t.Helper()
	server := miniredis.RunT(t)
	t.Cleanup(func() { embedded.CloseMiniredis(server) })
	return "redis://" + server.Addr()
}

// NeedRedis returns the path of a real Redis server. Without one it skips the test,
// or fails it if NINESHARP_TEST_REDIS is "required".
func NeedRedis(t testing.TB) string {
	t.Helper()
	path := findRedis()
	if path == "" {
		SkipOrFail(t, "PATH has neither redis-server nor valkey-server")
	}
	return path
}

// findRedis prefers the program that NINESHARP_TEST_REDIS_SERVER names to the one on PATH.
func findRedis() string {
	if path := os.Getenv("NINESHARP_TEST_REDIS_SERVER"); path != "" {
		return path
	}
	return embedded.FindRedis()
}

// Redis returns the URL of a fresh real Redis that saves nothing. Without one it does as NeedRedis does.
func Redis(t testing.TB) string {
	t.Helper()
	return StartRedis(t).URL
}

// NATS returns the URL of a fresh NATS server with JetStream.
func NATS(t testing.TB) string {
	t.Helper()
	server, err := embedded.StartNATS(embedded.NATSConfig{Listen: anyLoopbackPort, Dir: t.TempDir()})
	must(t, err)
	t.Cleanup(server.Close)
	return server.URL
}

func freePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", anyLoopbackPort)
	must(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
