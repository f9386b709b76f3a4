package dispatcher

import (
	"context"
	"log/slog"
	"time"

	"github.com/ninesharp/ninesharp/internal/outage"
	"github.com/ninesharp/ninesharp/internal/retry"
	"github.com/ninesharp/ninesharp/internal/store"
)

// sweepPoll bounds the sweeper's sleep. No lease is shorter, so it learns of each in time
// to wake as it ends.
const sweepPoll = time.Second

// sweep returns a shard's jobs whose lease or ticket has run out, and expires waiting ones.
type sweep struct {
	shard  *store.Shard
	log    *slog.Logger
	outage *outage.Log
}

// Run sleeps between rounds until the next thing runs out.
func (s *sweep) Run(ctx context.Context) error {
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
		if retry.Sleep(ctx, min(swept.Next, sweepPoll)) != nil {
			return nil // ctx has ended
		}
	}
}
