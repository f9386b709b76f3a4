// Package embedded runs the Redis and the NATS server of a node that is given none.
package embedded

import (
	"context"
	"fmt"
	"log/slog"
	"os/exec"
	"regexp"
	"runtime"
)

// How often a real Redis syncs its append-only file to disk.
const (
	FsyncAlways   = "always"
	FsyncEverySec = "everysec"
)

// RedisConfig says where a local Redis keeps its data, and how safely.
type RedisConfig struct {
	Dir   string // made if it is missing
	Fsync string // FsyncAlways if empty
	// MaxMemory bounds a real Redis, in bytes. 0 is no limit.
	MaxMemory int64
	Logger    *slog.Logger
}

// Redis is a local Redis: a child process if one is installed, and otherwise miniredis.
type Redis struct {
	URL         string // may hold a password
	Description string // which server this is, for people
	Durability  string // what a crash can lose, for people
	Dir         string // absolute
	Real        bool
	PID         int // 0 unless Real

	directory *directory
	stop      func() error
	failed    <-chan error
}

// StartRedis returns once the server has loaded its data. ctx bounds only the start.
func StartRedis(ctx context.Context, cfg RedisConfig) (*Redis, error) {
	return startRedis(ctx, cfg, FindRedis())
}

// startRedis runs the server at the path program, or miniredis if that is empty.
func startRedis(ctx context.Context, cfg RedisConfig, program string) (*Redis, error) {
	if cfg.Fsync == "" {
		cfg.Fsync = FsyncAlways
	}
	if cfg.Fsync != FsyncAlways && cfg.Fsync != FsyncEverySec {
		return nil, fmt.Errorf("fsync must be %s or %s, not %q", FsyncAlways, FsyncEverySec, cfg.Fsync)
	}
	dir, err := openDirectory(cfg.Dir)
	if err != nil {
		return nil, fmt.Errorf("data directory %q: %w", cfg.Dir, err)
	}
	cfg.Logger = orDiscard(cfg.Logger)
	var r *Redis
	if program == "" {
		r, err = startMiniredis(ctx, dir, cfg.Logger)
	} else {
		r, err = startChild(ctx, dir, program, cfg)
	}
	if err != nil {
		dir.release()
		return nil, fmt.Errorf("data directory %q: %w", cfg.Dir, err)
	}
	r.Dir = dir.path
	r.directory = dir
	return r, nil
}

// Failed delivers the cause if the server ends by itself.
func (r *Redis) Failed() <-chan error { return r.failed }

// Close saves the data, stops the server and frees the directory. Calling it again changes nothing.
func (r *Redis) Close() error {
	defer r.directory.release()
	return r.stop()
}

// FindRedis returns the path of a redis-server or valkey-server that is recent enough, or "" if PATH has none.
func FindRedis() string {
	if runtime.GOOS == "windows" {
		return "" // the ports of Redis to Windows have no Unix socket
	}
	for _, name := range []string{"redis-server", "valkey-server"} {
		path, err := exec.LookPath(name)
		if err == nil && !tooOld.MatchString(versionOf(path)) {
			return path
		}
	}
	return ""
}

var (
	versionField = regexp.MustCompile(`\bv=([\d.]+)`)
	tooOld       = regexp.MustCompile(`^[0-6]\.`)
)

// versionOf returns "" for a program that does not say. Starting that program then shows what is wrong with it.
func versionOf(program string) string {
	out, _ := exec.Command(program, "--version").Output()
	if match := versionField.FindSubmatch(out); match != nil {
		return string(match[1])
	}
	return ""
}
