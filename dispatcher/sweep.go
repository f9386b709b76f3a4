package dispatcher

import (
	"context"
	"log/slog"
	"time"

	"github.com/ninesharp/ninesharp/internal/outage"
	"github.com/ninesharp/ninesharp/internal/retry"
	"github.com/ninesharp/ninesharp/internal/store"
)

// maxSweepSleep is no longer than the shortest lease. So the sweeper learns of every lease before it
// expires, and can wake at that moment.
const maxSweepSleep = time.Second

// sweepLoop takes back a shard's jobs whose lease or ticket has expired, and expires waiting jobs.
type sweepLoop struct {
	shard  *store.Shard
	log    *slog.Logger
	outage *outage.Log
}

// Run sweeps until ctx ends. In between it sleeps until the next expiry.
func (s *sweepLoop) Run(ctx context.Context) error {
	for {
		swept, err := s.shard.Sweep(ctx)
		if s.outage.Note(ctx, err) {
			swept.Next = outage.Pause
		}
		if swept.Leases > 0 {
			s.log.Warn("leases expired: a worker died, stalled or overran a timeout", "jobs", swept.Leases)
		}
		if swept.Tickets > 0 {
			s.log.Debug("took back tickets that nobody claimed", "jobs", swept.Tickets)
		}
		if retry.Sleep(ctx, min(swept.Next, maxSweepSleep)) != nil {
			return nil // ctx has ended
		}
	}
}
