//go:build unix

package embedded

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// tryInheritableLock returns nil if another process holds the lock. The lock lasts until every
// process that has the file open, children included, has closed it or ended.
func tryInheritableLock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return file, nil
	}
	file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, fmt.Errorf("lock %s: %w", path, err)
}
