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

func TestRedisIsDurableAndPrivate(t *testing.T) {
	t.Parallel()
	for fsync, want := range map[string]string{"": "always", FsyncEverySec: "everysec"} {
		server, client := start(t, RedisConfig{Dir: t.TempDir(), Fsync: fsync}, realProgram(t))
		settings := map[string]string{"appendonly": "yes", "appendfsync": want, "maxmemory-policy": "noeviction", "port": "0"}
		for name, value := range settings {
			if got := client.ConfigGet(t.Context(), name).Val()[name]; got != value {
				t.Errorf("with fsync %q, %s is %q, want %q", fsync, name, got, value)
			}
		}
		if group, err := syscall.Getpgid(server.PID); err != nil || group == syscall.Getpgrp() {
			t.Errorf("Redis is in the process group that Ctrl-C reaches (error %v)", err)
		}
	}
}

func TestAnyPathServesAsTheDataDirectory(t *testing.T) {
	t.Parallel()
	program := realProgram(t)
	here, err := os.Getwd()
	must(t, err)
	relative, err := filepath.Rel(here, t.TempDir())
	must(t, err)
	for _, dir := range []string{
		relative,
		filepath.Join(t.TempDir(), `a "b" %20?#é`),
		filepath.Join(t.TempDir(), strings.Repeat("very long ", 20)),
	} {
		server, client := start(t, RedisConfig{Dir: dir}, program)
		must(t, client.Set(t.Context(), "key", "value", 0).Err())
		must(t, server.Close())
		wantContents(t, dir, program, map[string]any{"key": "value"})
	}
}

func TestARedisThatOutlivedItsNodeIsReplaced(t *testing.T) {
	t.Parallel()
	program, dir := realProgram(t), filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	orphan, client := start(t, RedisConfig{Dir: dir}, program)
	must(t, client.Set(t.Context(), "key", "value", 0).Err())
	orphan.directory.release() // as the death of its node would

	wantContents(t, dir, program, map[string]any{"key": "value"})
	if err := <-orphan.Failed(); !strings.Contains(err.Error(), "exit status 0") {
		t.Fatalf("the first Redis did not stop cleanly: %v", err)
	}
}

func TestAKilledRedisIsReportedAndLosesNothing(t *testing.T) {
	t.Parallel()
	program, dir := realProgram(t), t.TempDir()
	server, client := start(t, RedisConfig{Dir: dir}, program)
	must(t, client.Set(t.Context(), "key", "value", 0).Err())
	must(t, syscall.Kill(server.PID, syscall.SIGKILL))
	if err := <-server.Failed(); !strings.Contains(err.Error(), "signal: killed") {
		t.Fatalf("got %v, want the signal", err)
	}
	must(t, server.Close())
	wantContents(t, dir, program, map[string]any{"key": "value"})
}

func TestDamagedRedisDataIsRefused(t *testing.T) {
	t.Parallel()
	program := realProgram(t)
	t.Run("garbage in the log", func(t *testing.T) {
		t.Parallel()
		dir, _ := filled(t, program)
		logs, err := filepath.Glob(filepath.Join(dir, redisDir, "appendonlydir", "*.incr.aof"))
		must(t, err)
		log, err := os.ReadFile(logs[0])
		must(t, err)
		must(t, os.WriteFile(logs[0], bytes.Replace(log, []byte("*3\r\n"), []byte("junk"), 1), 0o600))
		wantRefusal(t, dir, program, "Bad file format")
	})
	t.Run("no manifest", func(t *testing.T) {
		t.Parallel()
		dir, _ := filled(t, program)
		must(t, os.Remove(filepath.Join(dir, redisDir, manifestName)))
		wantRefusal(t, dir, program, "manifest is missing")
	})
	t.Run("the data of miniredis beside it", func(t *testing.T) {
		t.Parallel()
		dir, _ := filled(t, program)
		other, _ := filled(t, noProgram)
		must(t, os.Rename(filepath.Join(other, miniredisDir), filepath.Join(dir, miniredisDir)))
		wantRefusal(t, dir, program, "two sets of data")
	})
}

func TestARedisOlderThanSevenIsPassedOver(t *testing.T) {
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
	if want, got := install("valkey-server", "10.1.0"), FindRedis(); got != want {
		t.Errorf("found %q, want %q", got, want)
	}
}
