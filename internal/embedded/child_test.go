//go:build unix

package embedded

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestChild_IsDurableAndPrivate(t *testing.T) {
	t.Parallel()
	for fsync, want := range map[string]string{"": "always", FsyncEverySec: "everysec"} {
		f := newFixture(t)
		f.Fsync = fsync
		server, client := f.start(realRedis(t))
		settings := map[string]string{"appendonly": "yes", "appendfsync": want, "maxmemory-policy": "noeviction", "port": "0"}
		for name, value := range settings {
			if got := client.ConfigGet(t.Context(), name).Val()[name]; got != value {
				t.Errorf("with fsync %q, %s is %q, want %q", fsync, name, got, value)
			}
		}
		group, err := syscall.Getpgid(server.PID)
		must(t, err)
		if group == syscall.Getpgrp() {
			t.Errorf("Redis is in its parent's process group, %d, which Ctrl-C reaches", group)
		}
	}
}

func TestDirectory_CanHaveAnyPath(t *testing.T) {
	t.Parallel()
	program := realRedis(t)
	here, err := os.Getwd()
	must(t, err)
	relative, err := filepath.Rel(here, t.TempDir())
	must(t, err)
	for _, dir := range []string{
		relative,
		filepath.Join(t.TempDir(), `a "b" %20?#é`),
		filepath.Join(t.TempDir(), strings.Repeat("very long ", 20)),
	} {
		f := newFixture(t)
		f.Dir = dir
		server, client := f.start(program)
		must(t, client.Set(t.Context(), "key", "value", 0).Err())
		must(t, server.Close())
		f.wantContents(program, map[string]any{"key": "value"})
	}
}

func TestChild_ThatOutlivedItsNodeIsReplaced(t *testing.T) {
	t.Parallel()
	program := realRedis(t)
	f := newFixture(t)
	f.Dir = filepath.Join(f.Dir, strings.Repeat("long", 30))
	orphan, client := f.start(program)
	must(t, client.Set(t.Context(), "key", "value", 0).Err())
	orphan.directory.release() // as the death of its node would

	f.wantContents(program, map[string]any{"key": "value"})
	if err := <-orphan.Failed(); !strings.Contains(err.Error(), "exit status 0") {
		t.Fatalf("the first Redis did not stop cleanly: %v", err)
	}
}

func TestChild_ThatIsKilledIsReportedAndLosesNothing(t *testing.T) {
	t.Parallel()
	program := realRedis(t)
	f := newFixture(t)
	server, client := f.start(program)
	must(t, client.Set(t.Context(), "key", "value", 0).Err())
	must(t, syscall.Kill(server.PID, syscall.SIGKILL))
	if err := <-server.Failed(); !strings.Contains(err.Error(), "signal: killed") {
		t.Fatalf("got %v, want the signal", err)
	}
	must(t, server.Close())
	f.wantContents(program, map[string]any{"key": "value"})
}

func TestChild_RefusesDamagedData(t *testing.T) {
	t.Parallel()
	program := realRedis(t)
	t.Run("garbage in the log", func(t *testing.T) {
		t.Parallel()
		f := newFixture(t)
		f.save(program)
		logs, err := filepath.Glob(filepath.Join(f.Dir, redisDir, "appendonlydir", "*.incr.aof"))
		must(t, err)
		log, err := os.ReadFile(logs[0])
		must(t, err)
		must(t, os.WriteFile(logs[0], bytes.Replace(log, []byte("*3\r\n"), []byte("junk"), 1), 0o600))
		f.wantRefusal(program, "Bad file format")
	})
	t.Run("no manifest", func(t *testing.T) {
		t.Parallel()
		f := newFixture(t)
		f.save(program)
		must(t, os.Remove(filepath.Join(f.Dir, redisDir, manifestName)))
		f.wantRefusal(program, "manifest is missing")
	})
	t.Run("the data of miniredis beside it", func(t *testing.T) {
		t.Parallel()
		f := newFixture(t)
		f.save(program)
		other := newFixture(t)
		other.save(useMiniredis)
		must(t, os.Rename(filepath.Join(other.Dir, miniredisDir), filepath.Join(f.Dir, miniredisDir)))
		f.wantRefusal(program, "two sets of data")
	})
}

func TestFindRedis_SkipsVersionsBeforeSeven(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	install := func(name, version string) string {
		path := filepath.Join(dir, name)
		must(t, os.WriteFile(path, []byte("#!/bin/sh\necho 'Server v="+version+" sha=00000000:0'\n"), 0o700))
		return path
	}
	install("redis-server", "6.0.16")
	if got := FindRedis(); got != "" {
		t.Errorf("found %q, want nothing", got)
	}
	want := install("valkey-server", "10.1.0")
	if got := FindRedis(); got != want {
		t.Errorf("found %q, want %q", got, want)
	}
}
