package testbed

import (
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of a program on PATH. Without it the test is skipped, or in CI it fails.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		SkipOrFail(t, err.Error())
	}
	return path
}

// toolsRequired reports whether a missing program fails a test, as it does in CI.
func toolsRequired() bool { return os.Getenv("NINESHARP_TEST_REDIS") == "required" }

// SkipOrFail ends a test that lacks something that it needs. It is skipped, or in CI it fails.
func SkipOrFail(t testing.TB, missing string) {
	t.Helper()
	if toolsRequired() {
		t.Fatalf("NINESHARP_TEST_REDIS=required, but %s", missing)
	}
	t.Skip(missing)
}
