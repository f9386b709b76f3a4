package store

import (
	"context"

	"github.com/ninesharp/ninesharp/internal/protocol"
)

// SyncInOneScript applies syncs as the batcher does with those that arrive together.
func (sh *Shard) SyncInOneScript(ctx context.Context, syncs []protocol.Sync, maxBytes int) ([]protocol.Synced, []Issued, error) {
	var parts []*shardSync
	for _, sync := range syncs {
		parts = append(parts, &shardSync{Sync: sync, shard: sh, bytes: maxBytes})
	}
	answers, err := sh.sync(ctx, parts)
	var replies []protocol.Synced
	var issued []Issued
	for _, answer := range answers {
		replies = append(replies, answer.Synced)
		issued = append(issued, answer.issued...)
	}
	return replies, issued, err
}

// AddPoller waits for a queue as a Lease call does, but never polls.
func (s *Store) AddPoller(queue string) (woken <-chan struct{}) {
	return s.pollers.join([]string{queue}).woken
}
