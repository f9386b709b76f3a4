package store

import (
	"context"
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// rateLead is Rate.LEAD in lua/include/rate.lua: how long before its start a lease may be granted.
const rateLead = 10 * time.Millisecond

// changes is what lua/include/settings.lua reads, less the count: columns and their values.
type changes []any

func change[T int | float64 | bool](column string, setting job.Setting[T]) changes {
	if setting.IsZero() {
		return nil
	}
	if value, given := setting.Value(); given {
		return changes{column, value} // go-redis spells a bool as 1 or 0, and a float with no exponent
	}
	return changes{column, ""}
}

// configure applies changes to the row of one name in each of the shards. A pause holds when it
// returns, even for a job that was granted ahead of its start.
func configure(ctx context.Context, shards []*Shard, script string, name string, list ...changes) error {
	args := []any{name, 0}
	for _, pair := range list {
		args = append(args, pair...)
	}
	args[1] = len(args)/2 - 1
	for _, sh := range shards {
		// A caller who goes away must not leave the shards' copies different.
		answer, err := sh.run(context.WithoutCancel(ctx), script, args...)
		if err != nil {
			return err
		}
		if answer.text() == "queues" {
			return tooManyQueues(name)
		}
	}
	return sleep(ctx, rateLead)
}

func optionalInt(r reply) *int {
	if r.value == "" {
		return nil
	}
	return new(int(r.int()))
}

func optionalRate(r reply) *float64 {
	rate, err := strconv.ParseFloat(r.text(), 64)
	if err != nil {
		return nil
	}
	return &rate
}

// addCounts adds the counts that follow a row's name.
func addCounts(counts *job.Counts, row reply) {
	for i, count := range []*int64{
		&counts.Waiting, &counts.Due, &counts.Running, &counts.Succeeded, &counts.Dead, &counts.Cancelled, &counts.Expired,
	} {
		*count += row.at(1 + i).int()
	}
}

// readAll runs a script that changes nothing in every shard, and returns the rows of all the replies.
func (s *Store) readAll(ctx context.Context, script string, args ...any) ([]reply, error) {
	var rows []reply
	for _, sh := range s.shards {
		answer, err := sh.read(ctx, script, args...)
		if err != nil {
			return nil, err
		}
		for i := range answer.len() {
			rows = append(rows, answer.at(i))
		}
	}
	return rows, nil
}
