package store

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
)

const (
	scanSize = 1000 // jobs that one script looks at
	newest   = 1<<53 - 1
	ended    = -1
)

// scan walks the jobs of one shard that match a filter. A position is as in lua/scan.lua, or for running
// jobs and keys, which are found without pages, a job's id.
type scan struct {
	shard      *Shard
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
func (s *Store) scans(filter *Filter, cursor string, upwards bool) ([]*scan, error) {
	positions := strings.Split(cursor, ",")
	scans := make([]*scan, len(s.shards))
	for i, sh := range s.shards {
		sc := &scan{shard: sh, filter: filter, upwards: upwards, withErrors: filter.Error != "", frontier: newest}
		switch {
		case cursor != "":
			position, err := strconv.ParseInt(positions[min(i, len(positions)-1)], 36, 64)
			if err != nil || position < ended || position > newest || len(positions) != len(scans) {
				return nil, job.ErrInvalid.Problem("cursor", "expected the next of an earlier page")
			}
			sc.position = position
		case filter.Tenant != "" && sh != s.shardOfTenant(filter.Tenant):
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

// advance looks at the next stretch, and adds at most wanted matches to those found.
func (sc *scan) advance(ctx context.Context, wanted int) error {
	args := []any{wanted, sc.filter.needle(), sc.filter.letter(), sc.withErrors}
	if sc.filter.Key != "" || sc.filter.State == job.Running {
		return sc.advanceByIDs(ctx, args)
	}
	direction, indexes := "down", sc.filter.indexes()
	if sc.upwards {
		direction = "up"
	}
	answer, err := sc.shard.read(ctx, "scan", slices.Concat(args, []any{direction, sc.position, len(indexes)}, indexes)...)
	if err == nil {
		sc.position = answer.at(0).int()
		sc.keep(answer, func(row reply) int64 { return row.at(0).int() })
	}
	return err
}

func (sc *scan) advanceByIDs(ctx context.Context, args []any) (err error) {
	if sc.ids == nil {
		if sc.ids, err = sc.readIDs(ctx); err != nil {
			return err
		}
	}
	stretch := sc.ids[:min(len(sc.ids), scanSize)]
	answer, err := sc.shard.read(ctx, "scan", append(args, "ids", joinNumbers(stretch))...)
	if err != nil {
		return err
	}
	if stop := answer.at(0).int(); stop != ended {
		stretch = stretch[:stop]
	}
	if sc.ids, sc.position = sc.ids[len(stretch):], ended; len(sc.ids) > 0 {
		sc.position = sc.ids[0]
	}
	sc.keep(answer, func(row reply) int64 { return parseNumber(row.at(1).text()) })
	return nil
}

func (sc *scan) readIDs(ctx context.Context) ([]int64, error) {
	f, ids := sc.filter, []int64{}
	if f.Key != "" && f.Tenant != "" {
		id, err := sc.shard.store.Find(ctx, f.Tenant, f.Key)
		if errors.Is(err, job.ErrNotFound) {
			return ids, nil
		}
		return append(ids, id), err
	}
	script := "running"
	if f.Key != "" {
		script = "findall"
	}
	for after, more := "", true; more; more = after != "" {
		answer, err := sc.shard.read(ctx, script, after, keyName("", f.Key))
		if err != nil {
			return nil, err
		}
		joined := answer.at(1).text()
		for i := range len(joined) / numberWidth {
			if id := numberAt(joined, i); id <= sc.position {
				ids = append(ids, id)
			}
		}
		after = answer.at(0).text()
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	return slices.Compact(ids), nil // a job that was retried may be in two grants
}

func (sc *scan) keep(answer reply, positionOf func(row reply) int64) {
	if last := answer.at(1).text(); last != "" {
		sc.frontier = parseNumber(last)
	}
	rows := answer.at(2)
	for i := range rows.len() {
		row := rows.at(i)
		m := match{job.Job{ID: parseNumber(row.at(1).text()), Errors: decodeErrors(row.at(3).text())}, positionOf(row)}
		decodeRecord(&m.Job, row.at(2).text())
		if sc.filter.matches(&m.Job, changedAt(&m.Job, row.at(2).text())) {
			sc.found = append(sc.found, m)
		}
	}
}

func joinNumbers(numbers []int64) []byte {
	joined := make([]byte, 0, len(numbers)*numberWidth)
	for _, n := range numbers {
		joined = appendNumber(joined, n)
	}
	return joined
}

func matchIDs(matches []match) []int64 {
	ids := make([]int64, len(matches))
	for i := range matches {
		ids[i] = matches[i].ID
	}
	return ids
}
