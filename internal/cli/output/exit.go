package output

import (
	"errors"
	"fmt"
)

const (
	ExitOK      = 0
	ExitFailure = 1
	ExitUsage   = 2
)

func Report(out *Console, err error) int {
	if err == nil {
		return ExitOK
	}
	fmt.Fprintln(out.Stderr, "ninesharp:", safeLines(err.Error()))
	if errors.As(err, new(misuseError)) {
		fmt.Fprintln(out.Stderr, "Add --help to see the usage.")
		return ExitUsage
	}
	return ExitFailure
}

// misuseError is a fault in how a command was called, rather than in its work.
type misuseError struct{ error }

// UsageErrorf returns an error that makes the exit status 2.
func UsageErrorf(format string, args ...any) error {
	return misuseError{fmt.Errorf(format, args...)}
}

// AsUsageError makes the exit status of err 2.
func AsUsageError(err error) error { return misuseError{err} }
