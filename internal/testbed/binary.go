package testbed

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

var buildOnce = sync.OnceValues(build)

// Binary returns the path of the ninesharp program, built once for all the tests of a package.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildOnce()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// build puts the program beside the test binary, in a directory that go test removes.
func build() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(self), "ninesharp")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/ninesharp")
	cmd.Dir = filepath.Dir(strings.TrimSpace(string(module)))
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build ninesharp: %w\n%s", err, out)
	}
	touchSources(cmd.Dir)
	return path, nil
}

// touchSources reads every source directory. Go's test cache tracks only the files that a test
// opens itself, so it would otherwise keep a result after the program had changed.
func touchSources(root string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return nil
	})
}
