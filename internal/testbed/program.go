package testbed

import (
	"os/exec"
	"testing"
)

// Program returns the path of a program on PATH. Without it the test is skipped, or in CI it fails.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && redisRequired() {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	return path
}
