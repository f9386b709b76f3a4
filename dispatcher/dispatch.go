package dispatcher

import (
	"context"

	"github.com/ninesharp/ninesharp/internal/outage"
	"github.com/ninesharp/ninesharp/internal/store"
)

// dispatchLoop issues tickets for a shard's jobs as they fall due. Jobs that were due already, and waited
// for a slot, get their tickets from the worker's sync that reports the free slot.
type dispatchLoop struct {
	shard   *store.Shard
	streams *streams
	outage  *outage.Log
}

// Run dispatches until ctx ends. In between it sleeps until the next job is due, or an earlier one is submitted.
func (d *dispatchLoop) Run(ctx context.Context) error {
	for {
		issued, next, err := d.shard.Dispatch(ctx, store.Lead)
		d.streams.Publish(issued) // a call that fails may still have issued some
		if d.outage.Note(ctx, err) {
			next = outage.Pause
		}
		if d.shard.AwaitDue(ctx, next) != nil {
			return nil // ctx has ended
		}
	}
}
