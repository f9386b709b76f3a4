package chaos

import (
	"errors"
	"os"
)

// No run gets this far on Windows, which has no Redis to give it.

func (*process) freeze() error { return errors.ErrUnsupported }

func (*process) thaw() error { return errors.ErrUnsupported }

func killGroup(*os.Process) {}
