package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// Sync is all that a JetStream worker has to say at one moment.
type Sync struct {
	// Session names one run of the worker. Token names this sync, and gets the same leases again.
	Session, Token string
	Worker         string
	Queues         []string
	// Slots is 0 when the worker has stopped. Free includes the slots that Claims are for.
	Slots, Running, Free int
	Length               time.Duration
	// Bytes bounds the size of the jobs granted, roughly.
	Bytes int
	// Backlog is from the last answer.
	Backlog uint32

	Reports         []job.Report
	Claims, Returns []Tickets
}

// Synced answers a Sync.
type Synced struct {
	Grants []Grant
	// Lost holds the leases whose reports were refused.
	Lost []int64
	// Backlog has a bit for each shard that has more due work for the worker.
	Backlog uint32
	// Issued are tickets to publish, also after an error.
	Issued []Tickets
}

// shardSync is one shard's part of a Sync.
type shardSync struct {
	Sync
	shard *Shard
}

type shardSynced struct {
	Synced
	backlog bool
}

// Sync applies a worker's reports, then its claims, and issues tickets for the slots still free.
// After an error, the same Sync must be sent again.
func (s *Store) Sync(sync Sync) (Synced, error) {
	parts, whole := s.divide(sync), Synced{Backlog: sync.Backlog & (1<<len(s.shards) - 1)}
	var err error
	for _, part := range gather(parts, func(part *shardSync) *gatherer[*shardSync, shardSynced] { return &part.shard.syncs }) {
		err = cmp.Or(err, part.err)
		whole.Grants = appendOrTake(whole.Grants, part.out.Grants)
		whole.Issued = appendOrTake(whole.Issued, part.out.Issued)
		whole.Lost = append(whole.Lost, part.out.Lost...)
		if whole.Backlog &^= 1 << part.in.shard.number; part.out.backlog {
			whole.Backlog |= 1 << part.in.shard.number
		}
	}
	return whole, err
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
	args := append(encodeReports(reports), len(syncs))
	for _, sync := range syncs {
		args = append(args, sync.Session, sync.Token, sync.Worker, strings.Join(sync.Queues, " "),
			sync.Slots, sync.Running, sync.Free, millis(sync.Length), sync.Bytes)
		args = appendTickets(appendTickets(args, sync.Claims), sync.Returns)
	}
	answer, err := sh.run(ctx, "sync", args...)
	if err != nil {
		return nil, err
	}
	refused, nextRefused, reported := answer.at(1), 0, 0
	answers := make([]shardSynced, len(syncs))
	for i, sync := range syncs {
		own := answer.at(2).at(i)
		answers[i].Grants = decodeGrants(answer.at(0).int(), own.at(0))
		sh.store.observeStarts(answer.at(0).int(), answers[i].Grants)
		answers[i].backlog = own.at(1).int() == 1
		for reported += len(sync.Reports); nextRefused < refused.len(); nextRefused++ {
			place := int(refused.at(nextRefused).at(0).int()) - 1
			if place >= reported {
				break
			}
			if reports[place].Outcome != OutcomeReleased { // its repeat is always refused
				answers[i].Lost = append(answers[i].Lost, reports[place].Lease)
			}
		}
	}
	answers[0].Issued = decodeTickets(answer.at(3))
	sh.store.observeEnds(answer.at(4))
	return answers, nil
}
