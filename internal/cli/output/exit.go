package output

import (
	"errors"
	"fmt"
)

// The exit statuses of every command.
const (
	ExitOK      = 0
	ExitFailure = 1
	ExitUsage   = 2
)

// Report prints the error that ended a command, if there is one, and returns the exit status.
func Report(out *Console, err error) int {
	if err == nil {
		return ExitOK
	}
	fmt.Fprintln(out.Stderr, "ninesharp:", escapeLines(err.Error()))
	if errors.As(err, new(usageError)) {
		fmt.Fprintln(out.Stderr, "Add --help to see the usage.")
		return ExitUsage
	}
	return ExitFailure
}

// usageError is a mistake in how a command was called, rather than a failure of its work.
type usageError struct{ error }

// AsUsageError marks err so that the exit status is ExitUsage.
func AsUsageError(err error) error { return usageError{err} }

// UsageErrorf is fmt.Errorf for a usage error.
func UsageErrorf(format string, args ...any) error { return AsUsageError(fmt.Errorf(format, args...)) }
