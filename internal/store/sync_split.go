package store

import (
	"slices"

	"github.com/ninesharp/ninesharp/internal/protocol"
)

// leastShare is the fewest free slots worth a script of their own.
const leastShare = 100

// splitSync returns the shards' parts of a sync. Those with a backlog take turns at the free slots, at
// random, and are left out when they have neither a turn nor anything to hear. The others are each
// offered all the slots, for whatever falls due there next.
func (s *Store) splitSync(sync protocol.Sync, maxBytes int) []*shardSync {
	if len(s.shards) == 1 {
		return []*shardSync{{sync, s.shards[0], maxBytes}}
	}
	parts := make([]*shardSync, len(s.shards))
	for i, sh := range s.shards {
		parts[i] = &shardSync{Sync: sync, shard: sh}
		parts[i].Reports, parts[i].Claims, parts[i].Returns, parts[i].Free = nil, nil, nil, 0
	}
	partOf := func(number int64) *shardSync { return parts[s.ShardOf(number).Number()] }
	for _, r := range sync.Reports {
		partOf(r.Job).Reports = append(partOf(r.Job).Reports, r)
	}
	for _, t := range sync.Returns {
		partOf(t.DispatchID).Returns = append(partOf(t.DispatchID).Returns, t)
	}
	claimed := 0
	for _, t := range sync.Claims {
		part := partOf(t.DispatchID)
		part.Claims = append(part.Claims, t)
		part.Free += len(t.Jobs)
		claimed += len(t.Jobs)
	}

	hasBacklog := func(part *shardSync) bool { return sync.Backlog&(1<<part.shard.Number()) != 0 }
	free := max(0, sync.Free-claimed)
	var sharers []*shardSync
	for _, part := range parts {
		part.bytes = maxBytes * part.Free / max(1, claimed)
		part.Running += claimed - part.Free
		if hasBacklog(part) {
			sharers = append(sharers, part)
		} else {
			part.Free += free
		}
	}
	sharers = shuffled(sharers)[:min(len(sharers), max(1, free/leastShare))]
	for i, part := range sharers {
		part.Free += (free + i) / len(sharers)
	}
	return slices.DeleteFunc(parts, func(part *shardSync) bool {
		return hasBacklog(part) && sync.Slots > 0 && part.Free+len(part.Reports)+len(part.Returns) == 0 && !slices.Contains(sharers, part)
	})
}
