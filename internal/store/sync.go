package store

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// shardSync is one shard's part of a Sync.
type shardSync struct {
	protocol.Sync
	shard *Shard
	bytes int // bounds the size of the jobs leased, roughly
}

type shardSynced struct {
	protocol.Synced
	issued  []Issued
	backlog bool
}

// Sync applies a worker's reports, then its claims, and issues tickets for the slots still free.
// It leases about maxBytes of jobs at most. After an error, publish the tickets all the same, and send the same sync again.
func (s *Store) Sync(sync protocol.Sync, maxBytes int) (whole protocol.Synced, issued []Issued, err error) {
	for _, sh := range s.shards {
		if sh.isPassedOver() {
			sync.Backlog &^= 1 << sh.Number() // so that it gets no share of the free slots
		}
	}
	// Its tickets expire by themselves.
	parts := slices.DeleteFunc(s.splitSync(sync, maxBytes), func(part *shardSync) bool {
		return part.shard.isPassedOver() && part.shard.hold(part.Reports)
	})
	whole.Backlog = sync.Backlog & (1<<len(s.shards) - 1) // a bit for each shard
	for _, part := range sendBatched(parts, func(part *shardSync) *batcher[*shardSync, shardSynced] { return &part.shard.syncs }) {
		if sh := part.in.shard; part.err != nil && sh.isPassedOver() && sh.hold(part.in.Reports) {
			part.err = nil
		}
		err = cmp.Or(err, part.err)
		whole.Leases = appendOrTake(whole.Leases, part.out.Leases)
		issued = appendOrTake(issued, part.out.issued)
		whole.Lost = append(whole.Lost, part.out.Lost...)
		if whole.Backlog &^= 1 << part.in.shard.Number(); part.out.backlog {
			whole.Backlog |= 1 << part.in.shard.Number()
		}
	}
	return whole, issued, err
}

func appendOrTake[T any](list, more []T) []T {
	if len(list) == 0 {
		return more
	}
	return append(list, more...)
}

func weighSync(sync *shardSync) int {
	weight := itemWeight
	for i := range sync.Reports {
		weight += weighReport(sync.Reports[i])
	}
	for _, t := range sync.Claims {
		weight += itemWeight * len(t.Jobs)
	}
	for _, t := range sync.Returns {
		weight += itemWeight * len(t.Jobs)
	}
	return weight
}

func (sh *Shard) sync(ctx context.Context, syncs []*shardSync) ([]shardSynced, error) {
	var reports []job.Report
	for _, sync := range syncs {
		reports = appendOrTake(reports, slices.Clip(sync.Reports))
	}
	encoded := encodeReports(reports)
	args := []any{len(reports) > 0}
	if len(reports) > 0 {
		args = append(args, encoded.args...)
	}
	args = append(args, len(syncs))
	for _, sync := range syncs {
		args = append(args, sync.Session, sync.Session+"."+strconv.FormatInt(sync.Sequence, 36), sync.Worker, strings.Join(sync.Queues, " "),
			sync.Slots, sync.Running, sync.Free, codec.Millis(sync.Lease), sync.bytes, sync.Inbox)
		args = appendTickets(appendTickets(args, sync.Claims), sync.Returns)
	}
	var reply struct {
		Micros  int64
		Refused []refusedReport
		Workers []struct {
			Leases  codec.Leases
			Backlog bool
		}
		Messages []layout.Message
		Ended    []layout.Ended
	}
	if err := sh.RunConfirmed(ctx, "worker/sync_workers", &reply, args...); err != nil {
		return nil, err
	}
	sh.store.observeEnds(reply.Ended)
	answers := make([]shardSynced, len(syncs))
	answers[0].issued = decodeTickets(reply.Messages)
	refused, reported := encoded.match(reply.Refused), 0
	for i, sync := range syncs {
		leases, err := reply.Workers[i].Leases.DecodeForSync(reply.Micros)
		if err != nil {
			return nil, err
		}
		sh.store.observeStarts(reply.Micros/1000, leases)
		answers[i].Leases = leases
		answers[i].backlog = reply.Workers[i].Backlog
		for _, report := range sync.Reports {
			if _, isRefused := refused[reported]; isRefused && report.Outcome != protocol.OutcomeReleased { // its repeat is always refused
				answers[i].Lost = append(answers[i].Lost, report.Lease)
			}
			reported++
		}
	}
	return answers, nil
}
