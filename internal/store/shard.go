package store

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/redisconn"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// Shard holds the jobs of some of the tenants. A script sees one shard.
type Shard struct {
	*redisconn.Shard
	store *Store

	// due wakes the dispatcher, and tick the ticker.
	due, tick alarm

	submits batcher[*Submission, Submitted]
	reports batcher[job.Report, error]
	syncs   batcher[*shardSync, shardSynced]
	renews  batcher[protocol.Renewal, time.Duration]
	saves   batcher[protocol.Save, time.Duration]

	scheduleReads batcher[ScheduleName, Schedule]
	schedulePuts  batcher[SchedulePut, PutResult]
}

func (s *Store) newShard(conn *redisconn.Shard) *Shard {
	sh := &Shard{Shard: conn, store: s}
	sh.due.init()
	sh.tick.init()
	sh.submits.init(&s.running, sh.submitIfRoom, weighSubmission)
	sh.reports.init(&s.running, sh.finish, weighReport)
	sh.syncs.init(&s.running, sh.sync, weighSync)
	sh.renews.init(&s.running, sh.renew, func(protocol.Renewal) int { return itemWeight })
	sh.saves.init(&s.running, sh.save, weighSave)
	sh.scheduleReads.init(&s.running, sh.readSchedules, func(ScheduleName) int { return itemWeight })
	sh.schedulePuts.init(&s.running, sh.putSchedulesIfRoom, func(p SchedulePut) int { return 2*itemWeight + len(p.Plan) })
	return sh
}

// Run is redisconn's, with a reply that can be taken apart.
func (sh *Shard) Run(ctx context.Context, script string, args ...any) (codec.Reply, error) {
	value, err := sh.Shard.Run(ctx, script, args...)
	return codec.Reply{Value: value}, err
}

// RunConfirmed is redisconn's, with a reply that can be taken apart.
func (sh *Shard) RunConfirmed(ctx context.Context, script string, args ...any) (codec.Reply, error) {
	value, err := sh.Shard.RunConfirmed(ctx, script, args...)
	return codec.Reply{Value: value}, err
}

// NewToken names one call, so that Redis can tell a repeat of it.
func NewToken() string { return rand.Text()[:16] }
