package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// The data is in one of two subdirectories, named for the server that owns it. miniredis saves
// in the format of Redis's log, so carrying data over is one rename, which a crash cannot split.
const (
	miniredisDir = "miniredis"
	redisDir     = "redis"
	logName      = "appendonly.aof"
	manifestName = "appendonlydir/appendonly.aof.manifest"
)

// directory is a data directory that this process alone holds.
type directory struct {
	path string
	lock *flock.Flock
}

func openDirectory(path string) (*directory, error) {
	if path == "" {
		return nil, errors.New("the path is empty")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(path, "node.lock"))
	held, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !held {
		return nil, errors.New("another ninesharp is using it; stop that one, or choose another directory with --data")
	}
	return &directory{path: path, lock: lock}, nil
}

func (d *directory) release() { _ = d.lock.Close() }

func (d *directory) join(names ...string) string {
	return filepath.Join(append([]string{d.path}, names...)...)
}

// has tells absent from unreadable, since only the first may lead to a fresh start.
func (d *directory) has(names ...string) (bool, error) {
	_, err := os.Lstat(d.join(names...))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// prepareForMiniredis returns the path of the snapshot, which is an empty one in a new directory.
func (d *directory) prepareForMiniredis() (string, error) {
	taken, err := d.has(redisDir)
	if err != nil {
		return "", err
	}
	if taken {
		return "", errors.New("it holds the data of a real Redis, but PATH has no redis-server (7.0 or later) " +
			"or valkey-server; install one, or choose another directory with --data")
	}
	path := d.join(miniredisDir, logName)
	saved, err := d.has(miniredisDir, logName)
	if err != nil || saved {
		return path, err
	}
	if err := os.MkdirAll(d.join(miniredisDir), 0o700); err != nil {
		return "", err
	}
	return path, errors.Join(writeSnapshot(path, nil), syncDir(d.path))
}

// prepareForRedis returns the directory to run Redis in, with a log in it. A new directory
// gets an empty log, so that one without a log is known to have lost it.
func (d *directory) prepareForRedis() (string, error) {
	taken, err := d.has(redisDir)
	if err != nil {
		return "", err
	}
	if taken {
		return d.join(redisDir), d.checkRedisData()
	}
	snapshot, err := d.prepareForMiniredis()
	if err != nil {
		return "", err
	}
	if _, err := readSnapshot(snapshot); err != nil {
		return "", err
	}
	if err := os.Rename(d.join(miniredisDir), d.join(redisDir)); err != nil {
		return "", err
	}
	return d.join(redisDir), syncDir(d.path)
}

func (d *directory) checkRedisData() error {
	both, err := d.has(miniredisDir)
	if err != nil {
		return err
	}
	if both {
		return fmt.Errorf("it holds two sets of data, %s and %s; move away the one that you do not want", redisDir, miniredisDir)
	}
	// On its first start Redis writes a manifest and then moves the plain log in beside it.
	for _, name := range []string{logName, manifestName} {
		if found, err := d.has(redisDir, name); found || err != nil {
			return err
		}
	}
	return fmt.Errorf("%s is missing; restore it from a backup", d.join(redisDir, manifestName))
}

// syncDir makes the directory's entries survive a power cut.
func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it has no way to sync a directory
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
