package dispatcher

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"
)

const retryPause = 250 * time.Millisecond

// trouble logs an outage as it starts and as it ends, however many calls fail in between.
type trouble struct {
	log     *slog.Logger
	doing   string
	failing atomic.Bool
}

func newTrouble(log *slog.Logger, doing string) *trouble { return &trouble{log: log, doing: doing} }

// note takes the outcome of a call, and reports whether it failed.
func (t *trouble) note(ctx context.Context, err error) bool {
	failed := err != nil
	if ctx.Err() == nil && t.failing.CompareAndSwap(!failed, failed) {
		if failed {
			t.log.Error("cannot "+t.doing+"; trying again", "error", err)
		} else {
			t.log.Info("able to " + t.doing + " again")
		}
	}
	return failed
}
