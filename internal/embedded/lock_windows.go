package embedded

import (
	"errors"
	"os"
)

// tryInheritableLock is never called on Windows, where FindRedis finds no Redis to run as a child.
func tryInheritableLock(string) (*os.File, error) { return nil, errors.ErrUnsupported }
