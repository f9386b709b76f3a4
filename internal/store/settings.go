package store

import (
	"context"
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/retry"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// rateLead is Rate.LEAD in lua/lib/rate.lua: how long before its start a lease may be given out.
const rateLead = 10 * time.Millisecond

// configure applies changes to the row of one name in each of the shards. A pause holds when it
// returns, even for a job that was leased ahead of its start.
func configure(ctx context.Context, shards []*Shard, script string, name string, list ...codec.Changes) error {
	args := []any{name, 0}
	for _, pair := range list {
		args = append(args, pair...)
	}
	args[1] = len(args)/2 - 1
	for _, sh := range shards {
		// A caller who goes away must not leave the shards' copies different.
		answer, err := sh.RunConfirmed(context.WithoutCancel(ctx), script, args...)
		if err != nil {
			return err
		}
		if answer.Text() == "queues" {
			return tooManyQueues(name)
		}
	}
	return retry.Sleep(ctx, rateLead)
}

func optionalInt(r codec.Reply) *int {
	if r.Value == "" {
		return nil
	}
	return new(int(r.Int()))
}

func optionalRate(r codec.Reply) *float64 {
	rate, err := strconv.ParseFloat(r.Text(), 64)
	if err != nil {
		return nil
	}
	return &rate
}

// addCounts adds the counts that follow a row's name.
func addCounts(counts *job.Counts, row codec.Reply) {
	for i, count := range []*int64{
		&counts.Waiting, &counts.Due, &counts.Running, &counts.Succeeded, &counts.Dead, &counts.Cancelled, &counts.Expired,
	} {
		*count += row.At(1 + i).Int()
	}
}

// readAll runs a script that changes nothing in every shard, and returns the rows of all the replies.
func (s *Store) readAll(ctx context.Context, script string, args ...any) ([]codec.Reply, error) {
	var rows []codec.Reply
	for _, sh := range s.shards {
		answer, err := sh.Run(ctx, script, args...)
		if err != nil {
			return nil, err
		}
		for i := range answer.Len() {
			rows = append(rows, answer.At(i))
		}
	}
	return rows, nil
}
