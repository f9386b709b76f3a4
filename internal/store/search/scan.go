package search

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

const (
	scanSize = 1000 // jobs that one script looks at
	newest   = 1<<53 - 1
	ended    = -1
)

// scan walks the jobs of one shard that match a filter. A position is as in lua/query/scan_jobs.lua, or for running
// jobs and keys, which are found without pages, a job's id.
type scan struct {
	store      *store.Store
	shard      *store.Shard
	filter     *Filter
	upwards    bool
	withErrors bool

	position int64   // the next to look at
	frontier int64   // the id of the last job looked at
	found    []match // and not yet taken
	ids      []int64 // still to look at, newest first; nil until they are read
}

// match is a job as far as its record and its last error tell.
type match struct {
	job.Job
	position int64
}

// scans resumes at a cursor, which is a position for each shard, or starts at one end.
func (s Service) scans(filter *Filter, cursor string, upwards bool) ([]*scan, error) {
	positions := strings.Split(cursor, ",")
	scans := make([]*scan, len(s.store.Shards()))
	for i, sh := range s.store.Shards() {
		sc := &scan{store: s.store, shard: sh, filter: filter, upwards: upwards, withErrors: filter.Error != "", frontier: newest}
		switch {
		case cursor != "":
			position, err := strconv.ParseInt(positions[min(i, len(positions)-1)], 36, 64)
			if err != nil || position < ended || position > newest || len(positions) != len(scans) {
				return nil, job.ErrInvalid.Problem("cursor", "expected the next of an earlier page")
			}
			sc.position = position
		case filter.Tenant != "" && sh != s.store.ShardOfTenant(filter.Tenant):
			sc.position = ended
		case !upwards || filter.Key != "":
			sc.position = newest
		}
		scans[i] = sc
	}
	return scans, nil
}

// cursorOf returns where to resume, or "" if there is nothing left.
func cursorOf(scans []*scan) string {
	if !slices.ContainsFunc(scans, (*scan).hasMore) {
		return ""
	}
	positions := make([]string, len(scans))
	for i, sc := range scans {
		position := sc.position
		if len(sc.found) > 0 {
			position = sc.found[0].position
		}
		positions[i] = strconv.FormatInt(position, 36)
	}
	return strings.Join(positions, ",")
}

func (sc *scan) hasMore() bool { return len(sc.found) > 0 || sc.position != ended }

// advance looks at the next batch of jobs, and adds at most wanted matches to those found.
func (sc *scan) advance(ctx context.Context, wanted int) error {
	args := []any{wanted, sc.filter.needle(), sc.filter.letter(), sc.withErrors}
	if sc.filter.Key != "" || sc.filter.State == job.Running {
		return sc.advanceByIDs(ctx, args)
	}
	direction, indexes := "down", sc.filter.indexes()
	if sc.upwards {
		direction = "up"
	}
	answer, err := sc.shard.Run(ctx, "query/scan_jobs", slices.Concat(args, []any{direction, sc.position, len(indexes)}, indexes)...)
	if err == nil {
		sc.position = answer.At(0).Int()
		sc.keep(answer, func(row codec.Reply) int64 { return row.At(0).Int() })
	}
	return err
}

func (sc *scan) advanceByIDs(ctx context.Context, args []any) (err error) {
	if sc.ids == nil {
		if sc.ids, err = sc.readIDs(ctx); err != nil {
			return err
		}
	}
	batch := sc.ids[:min(len(sc.ids), scanSize)]
	answer, err := sc.shard.Run(ctx, "query/scan_jobs", append(args, "ids", codec.JoinIDs(batch))...)
	if err != nil {
		return err
	}
	if stop := answer.At(0).Int(); stop != ended {
		batch = batch[:stop]
	}
	if sc.ids, sc.position = sc.ids[len(batch):], ended; len(sc.ids) > 0 {
		sc.position = sc.ids[0]
	}
	sc.keep(answer, func(row codec.Reply) int64 { return codec.ParseID(row.At(1).Text()) })
	return nil
}

func (sc *scan) readIDs(ctx context.Context) ([]int64, error) {
	f, ids := sc.filter, []int64{}
	if f.Key != "" && f.Tenant != "" {
		id, err := sc.store.Find(ctx, f.Tenant, f.Key)
		if errors.Is(err, job.ErrNotFound) {
			return ids, nil
		}
		return append(ids, id), err
	}
	script := "query/list_running"
	if f.Key != "" {
		script = "query/find_key_everywhere"
	}
	for after, more := "", true; more; more = after != "" {
		answer, err := sc.shard.Run(ctx, script, after, codec.KeyName("", f.Key))
		if err != nil {
			return nil, err
		}
		joined := answer.At(1).Text()
		for i := range len(joined) / codec.IDWidth {
			if id := codec.IDAt(joined, i); id <= sc.position {
				ids = append(ids, id)
			}
		}
		after = answer.At(0).Text()
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	return slices.Compact(ids), nil // a job that was retried may be in two lease batches
}

func (sc *scan) keep(answer codec.Reply, positionOf func(row codec.Reply) int64) {
	if last := answer.At(1).Text(); last != "" {
		sc.frontier = codec.ParseID(last)
	}
	rows := answer.At(2)
	for i := range rows.Len() {
		row := rows.At(i)
		m := match{job.Job{ID: codec.ParseID(row.At(1).Text()), Errors: codec.DecodeErrors(row.At(3).Text())}, positionOf(row)}
		codec.DecodeRecord(&m.Job, row.At(2).Text())
		if sc.filter.matches(&m.Job, codec.ChangedAt(&m.Job, row.At(2).Text())) {
			sc.found = append(sc.found, m)
		}
	}
}

func matchIDs(matches []match) []int64 {
	ids := make([]int64, len(matches))
	for i := range matches {
		ids[i] = matches[i].ID
	}
	return ids
}
