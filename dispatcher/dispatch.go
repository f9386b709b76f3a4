package dispatcher

import (
	"context"

	"github.com/ninesharp/ninesharp/internal/outage"
	"github.com/ninesharp/ninesharp/internal/store"
)

// dispatch issues a shard's tickets as jobs fall due. Those for a slot that has just come free
// are issued by the sync that reports it.
type dispatch struct {
	shard   *store.Shard
	streams *streams
	outage  *outage.Log
}

// Run sleeps between rounds until the next job is due, or an earlier one is submitted.
func (d *dispatch) Run(ctx context.Context) error {
	for {
		issued, next, err := d.shard.Dispatch(ctx)
		d.streams.Publish(issued)
		if d.outage.Note(ctx, err) {
			next = outage.Pause
		}
		if d.shard.AwaitDue(ctx, next) != nil {
			return nil // ctx has ended
		}
	}
}
