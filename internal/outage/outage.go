// Package outage keeps the log of a background loop quiet through an outage.
package outage

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"
)

// Pause is how long a loop waits after a failure.
const Pause = 250 * time.Millisecond

// Log reports an outage as it starts and as it ends, however many calls fail in between.
type Log struct {
	log     *slog.Logger
	doing   string
	failing atomic.Bool
}

// New returns the log of one activity, such as "dispatch".
func New(log *slog.Logger, doing string) *Log { return &Log{log: log, doing: doing} }

// Note takes the outcome of a call, and reports whether it failed.
func (l *Log) Note(ctx context.Context, err error) bool {
	failed := err != nil
	if ctx.Err() != nil {
		return failed // a call cut short by a shutdown says nothing of the service
	}
	wasFailing := l.failing.Swap(failed)
	switch {
	case failed && !wasFailing:
		l.log.Error("cannot "+l.doing+"; trying again", "error", err)
	case !failed && wasFailing:
		l.log.Info("able to " + l.doing + " again")
	}
	return failed
}
