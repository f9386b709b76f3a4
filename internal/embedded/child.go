package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/ninesharp/ninesharp/internal/retry"
)

const (
	pollEvery   = 10 * time.Millisecond
	stopTimeout = 30 * time.Second
)

// child is a real Redis that this process started.
type child struct {
	*Process
	name    string
	logPath string
}

func startChild(ctx context.Context, dir *directory, program string, cfg RedisConfig) (_ *Redis, err error) {
	home, err := dir.prepareForRedis()
	if err != nil {
		return nil, err
	}
	sock, err := findSocket(home)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			sock.release()
		}
	}()
	lock, err := stopOrphan(ctx, home, sock)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := errors.Join(checkSizes(home), removeTemporaryFiles(home)); err != nil {
		return nil, err
	}
	c, err := spawn(program, home, cfg, lock)
	if err != nil {
		return nil, err
	}
	if err := c.awaitReady(ctx, sock); err != nil {
		c.Kill()
		return nil, err
	}
	warnOfTornTail(c.logPath, cfg.Logger)

	// An end that nobody asked for goes to Failed, and the outcome of a requested stop goes to Close.
	stopping := make(chan struct{})
	failed := make(chan error, 1)
	stopped := make(chan error, 1)
	go func() {
		select {
		case <-c.exited:
			failed <- c.exitError()
			stopped <- nil
		case <-stopping:
			stopped <- c.stop(home)
		}
	}()
	return &Redis{
		URL:         sock.url(),
		Description: strings.TrimSpace(c.name + " " + versionOf(program)),
		Durability:  durability(cfg.Fsync),
		Real:        true,
		PID:         c.cmd.Process.Pid,
		failed:      failed,
		stop: sync.OnceValue(func() error {
			defer sock.release()
			close(stopping)
			return <-stopped
		}),
	}, nil
}

func durability(fsync string) string {
	if fsync == FsyncEverySec {
		return "synced to disk every second, so a power cut can lose the last second or two"
	}
	return "every change is synced to disk before it is acknowledged"
}

// stopOrphan shuts down any Redis that has outlived a killed node, and returns the locked file for the next
// Redis to inherit. A Redis holds that lock for as long as it lives, which is how an orphan is noticed.
func stopOrphan(ctx context.Context, home string, sock socket) (*os.File, error) {
	path := filepath.Join(home, "redis.lock")
	ctx, cancel := context.WithTimeoutCause(ctx, stopTimeout,
		fmt.Errorf("a Redis from an earlier run still holds %s, and did not stop when asked", path))
	defer cancel()
	for {
		lock, err := tryInheritableLock(path)
		if lock != nil || err != nil {
			return lock, err
		}
		sock.send("SHUTDOWN")
		if retry.Sleep(ctx, pollEvery) != nil {
			return nil, context.Cause(ctx)
		}
	}
}

// spawn names every file relative to home, so that Redis never has to parse the user's path.
func spawn(program, home string, cfg RedisConfig, lock *os.File) (*child, error) {
	c := &child{name: filepath.Base(program), logPath: filepath.Join(home, "redis.log")}
	log, err := os.Create(c.logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program,
		"--port", "0", "--unixsocket", socketName, "--unixsocketperm", "700",
		"--appendonly", "yes", "--appendfsync", cfg.Fsync, "--save", "",
		"--auto-aof-rewrite-min-size", "256mb", // at the default of 64 MB, one burst of jobs pays for a rewrite
		"--maxmemory", strconv.FormatInt(cfg.MaxMemory, 10), "--maxmemory-policy", "noeviction", "--loglevel", "warning")
	cmd.Dir = home
	cmd.Stdout, cmd.Stderr = log, log
	cmd.ExtraFiles = []*os.File{lock}
	c.Process, err = StartProcess(cmd)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", c.name, err)
	}
	return c, nil
}

// awaitReady has no timeout of its own, since a large append-only file takes long to load.
func (c *child) awaitReady(ctx context.Context, sock socket) error {
	for sock.send("PING") != "+PONG" {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-c.exited:
			return c.exitError()
		case <-time.After(pollEvery):
		}
	}
	return nil
}

// stop sends SIGTERM, so that Redis syncs its append-only file, and kills it only if that takes too long.
func (c *child) stop(home string) error {
	_ = c.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has already ended
	select {
	case <-c.exited:
	case <-time.After(stopTimeout):
		c.Kill()
	}
	if !c.cmd.ProcessState.Success() {
		return c.exitError()
	}
	return recordSizes(home)
}

// exitError says how the process ended, with the last lines of its log. It leaves out Redis's warnings about tuning.
func (c *child) exitError() error {
	const tail = 5
	log, _ := os.ReadFile(c.logPath)
	var lines []string
	for line := range strings.Lines(string(log)) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.Contains(line, "# WARNING") {
			lines = append(lines, "\n  "+line)
		}
	}
	return fmt.Errorf("%s ended (%v); its log is %s%s",
		c.name, c.cmd.ProcessState, c.logPath, strings.Join(lines[max(0, len(lines)-tail):], ""))
}
