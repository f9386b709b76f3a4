package embedded

import (
	"errors"
	"os"
)

// tryInheritableLock serves only a child Redis, which FindRedis never offers on Windows.
func tryInheritableLock(string) (*os.File, error) { return nil, errors.ErrUnsupported }
