package search

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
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
	args := []any{wanted, sc.filter.needle(), string(sc.filter.State), sc.filter.Cause, sc.withErrors}
	if sc.filter.Key != "" || sc.filter.State == job.Running {
		return sc.advanceByIDs(ctx, args)
	}
	direction, indexes := "down", sc.filter.indexes()
	if sc.upwards {
		direction = "up"
	}
	var reply scanned
	args = slices.Concat(args, []any{direction, sc.position, len(indexes)}, indexes)
	if err := sc.shard.Run(ctx, "query/scan_jobs", &reply, args...); err != nil {
		return err
	}
	sc.position = reply.Next
	return sc.keep(&reply)
}

// scanned is the reply of lua/query/scan_jobs.lua.
type scanned struct {
	Next   int64
	LastID string
	Found  []struct {
		Position                      int64
		ID, Record, Status, LastError string
	}
}

func (sc *scan) advanceByIDs(ctx context.Context, args []any) (err error) {
	if sc.ids == nil {
		if sc.ids, err = sc.readIDs(ctx); err != nil {
			return err
		}
	}
	batch := sc.ids[:min(len(sc.ids), scanSize)]
	var reply scanned
	if err := sc.shard.Run(ctx, "query/scan_jobs", &reply, append(args, "ids", codec.JoinIDs(batch))...); err != nil {
		return err
	}
	if reply.Next != ended {
		batch = batch[:reply.Next]
	}
	sc.ids = sc.ids[len(batch):]
	sc.position = ended
	if len(sc.ids) > 0 {
		sc.position = sc.ids[0]
	}
	for i := range reply.Found {
		reply.Found[i].Position = codec.ParseID(reply.Found[i].ID)
	}
	return sc.keep(&reply)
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
		var reply struct{ After, IDs string }
		if err := sc.shard.Run(ctx, script, &reply, after, codec.KeyName("", f.Key)); err != nil {
			return nil, err
		}
		for _, id := range codec.SplitIDs(reply.IDs) {
			if id <= sc.position {
				ids = append(ids, id)
			}
		}
		after = reply.After
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	return slices.Compact(ids), nil // a job that was retried may be in two lease batches
}

func (sc *scan) keep(reply *scanned) error {
	if reply.LastID != "" {
		sc.frontier = codec.ParseID(reply.LastID)
	}
	for _, found := range reply.Found {
		view := codec.View{ID: found.ID, Record: found.Record, Status: found.Status, Extras: []string{layout.ExtraErrors, found.LastError}}
		stored, err := view.Decode()
		if err != nil {
			return err
		}
		if sc.filter.matches(&stored.Job, stored.ChangedAt()) {
			sc.found = append(sc.found, match{stored.Job, found.Position})
		}
	}
	return nil
}

func matchIDs(matches []match) []int64 {
	ids := make([]int64, len(matches))
	for i := range matches {
		ids[i] = matches[i].ID
	}
	return ids
}
