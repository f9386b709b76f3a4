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

// The data is in one of two subdirectories, named for the server that owns it. miniredis's data is saved as
// a Redis append-only file, so handing it to a real Redis is one rename, which a crash cannot leave half done.
const (
	miniredisDir = "miniredis"
	redisDir     = "redis"
	aofName      = "appendonly.aof"
	manifestName = aofDir + "/appendonly.aof.manifest"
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
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, errors.New("another ninesharp is using it; stop that one, or choose another directory with --data")
	}
	return &directory{path: path, lock: lock}, nil
}

func (d *directory) release() { _ = d.lock.Close() }

func (d *directory) join(names ...string) string {
	return filepath.Join(append([]string{d.path}, names...)...)
}

// has returns an error for a file that cannot be checked, since only one that is absent may lead to a fresh start.
func (d *directory) has(names ...string) (bool, error) {
	_, err := os.Lstat(d.join(names...))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// prepareForMiniredis returns the path of the snapshot, which is an empty one in a new directory.
func (d *directory) prepareForMiniredis() (string, error) {
	hasRedisData, err := d.has(redisDir)
	if err != nil {
		return "", err
	}
	if hasRedisData {
		return "", errors.New("it holds the data of a real Redis, but PATH has no redis-server (7.0 or later) " +
			"or valkey-server; install one, or choose another directory with --data")
	}
	path := d.join(miniredisDir, aofName)
	saved, err := d.has(miniredisDir, aofName)
	if err != nil || saved {
		return path, err
	}
	if err := os.MkdirAll(d.join(miniredisDir), 0o700); err != nil {
		return "", err
	}
	return path, errors.Join(writeSnapshot(path, nil), syncDir(d.path))
}

// prepareForRedis returns the directory to run Redis in, taking over miniredis's data if there is any.
// A new directory gets an empty append-only file, so that one without such a file is known to have lost it.
func (d *directory) prepareForRedis() (string, error) {
	hasRedisData, err := d.has(redisDir)
	if err != nil {
		return "", err
	}
	if hasRedisData {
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
	hasMiniredisData, err := d.has(miniredisDir)
	if err != nil {
		return err
	}
	if hasMiniredisData {
		return fmt.Errorf("it holds two sets of data, %s and %s; move away the one that you do not want", redisDir, miniredisDir)
	}
	// Either file will do: on its first start Redis writes a manifest, and then moves the plain file in beside it.
	for _, name := range []string{aofName, manifestName} {
		found, err := d.has(redisDir, name)
		if err != nil {
			return err
		}
		if found {
			return nil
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
