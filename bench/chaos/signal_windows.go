package chaos

import (
	"errors"
	"os"
)

// These are never called: on Windows a run stops earlier, because it finds no Redis.

func (*process) freeze() error { return errors.ErrUnsupported }

func (*process) thaw() error { return errors.ErrUnsupported }

func killGroup(*os.Process) {}
