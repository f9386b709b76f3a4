package backup

import (
	"context"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// One reading of an export looks at so many ids, and takes about so many bytes.
const (
	exportIDs   = 500
	exportBytes = 4 << 20
)

// Job is a job with all that is kept beside it. Its JSON is part of an export's format.
type Job struct {
	job.Job
	// ChangedAt is when an unfinished job last changed state, if it has.
	ChangedAt job.Time `json:"changed_at,omitzero"`
	// Lease is the number of its latest lease. Its next must be higher.
	Lease int64 `json:"lease,omitempty"`
	// Digest stands for the request that Key made it from.
	Digest string `json:"digest,omitempty"`
	// Occasion means that it is its schedule's one job for the occasion ScheduledFor.
	Occasion      bool `json:"occasion,omitempty"`
	HoldsUnique   bool `json:"holds_unique,omitempty"`
	AfterSchedule bool `json:"in_line,omitempty"` // as in a Submission
	// Place orders the jobs of a serial queue. It is 0 for the one that may run.
	Place int64 `json:"place,omitempty"`

	// Held has the fields of its status that are about its latest lease. Only a migration keeps those.
	Held *layout.Status `json:"-"`

	page   string
	merged bool // it has MergedKeys
}

// MergedKey is the idempotency key of a request that was merged into a unique job.
type MergedKey struct {
	Job    int64  `json:"job"`
	Tenant string `json:"tenant"`
	Key    string `json:"key"`
	Digest string `json:"digest"`
}

// Cursor is how far an export has got in the jobs. The zero value is the start.
type Cursor struct {
	// Shards has the last id looked at in each.
	Shards [layout.Slots]pagedID `json:"shards"`
	// Keys is how many of the keys merged into job KeysOf have been read, while there may be more.
	KeysOf int64  `json:"keys_of,omitempty"`
	Keys   uint32 `json:"keys,omitempty"`
	Done   bool   `json:"-"`
}

type pagedID struct {
	Page int64 `json:"p,omitempty"`
	ID   int64 `json:"i,omitempty"`
}

// ReserveIDs makes sure that no number up to last is given out as an id or a lease; 0 changes nothing.
// It returns the time, and a number that none given out so far is above.
func (s Service) ReserveIDs(ctx context.Context, last int64) (now time.Time, highest int64, err error) {
	for _, sh := range s.store.Shards() {
		run := sh.Run
		if last > 0 {
			run = sh.RunConfirmed
		}
		var reply struct {
			Now     time.Time
			Highest int64
		}
		if err := run(ctx, "backup/reserve_ids", &reply, last); err != nil {
			return time.Time{}, 0, err
		}
		now, highest = reply.Now, max(highest, reply.Highest)
	}
	return now, highest, nil
}

// ExportJobs reads the next jobs, in the order of their ids and up to the id last, and moves the cursor on.
// Each item is a Job, or a MergedKey that follows its job.
func (s Service) ExportJobs(ctx context.Context, cursor *Cursor, last int64) (items []any, err error) {
	if cursor.KeysOf != 0 {
		return s.exportKeys(ctx, cursor, nil)
	}
	ids, err := s.nextIDs(ctx, cursor, last)
	if err != nil {
		return nil, err
	}
	found, err := s.readJobs(ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, next := range ids {
		j, read := found[next.ID]
		if !read || len(items) >= exportIDs {
			return items, nil
		}
		cursor.Shards[s.store.ShardOf(next.ID).Number()] = next
		if j == nil || codec.ParseInt(j.page, 0) != next.Page {
			continue
		}
		if items = append(items, *j); j.merged {
			cursor.KeysOf, cursor.Keys = j.ID, 0
			if items, err = s.exportKeys(ctx, cursor, items); err != nil || cursor.KeysOf != 0 {
				return items, err
			}
		}
	}
	cursor.Done = len(ids) < exportIDs
	return items, nil
}

// nextIDs merges the ids that follow the cursor in each shard.
func (s Service) nextIDs(ctx context.Context, cursor *Cursor, last int64) ([]pagedID, error) {
	lists := make([][]pagedID, len(s.store.Shards()))
	for n, sh := range s.store.Shards() {
		var page any = ""
		if cursor.Shards[n].ID != 0 {
			page = cursor.Shards[n].Page
		}
		var pages []struct {
			Page int64
			IDs  string
		}
		err := sh.Run(ctx, "backup/export_ids", &pages, page, codec.EncodeID(cursor.Shards[n].ID), codec.EncodeID(last), exportIDs)
		if err != nil {
			return nil, err
		}
		for _, listed := range pages {
			for _, id := range codec.SplitIDs(listed.IDs) {
				lists[n] = append(lists[n], pagedID{listed.Page, id})
			}
		}
	}
	var ids []pagedID
	for len(ids) < exportIDs {
		lowest := -1
		for n, list := range lists {
			if len(list) > 0 && (lowest < 0 || list[0].ID < lists[lowest][0].ID) {
				lowest = n
			}
		}
		if lowest < 0 {
			break
		}
		ids, lists[lowest] = append(ids, lists[lowest][0]), lists[lowest][1:]
	}
	return ids, nil
}

// readJobs reads the first of each shard's ids that fit. A job that is gone is nil.
func (s Service) readJobs(ctx context.Context, ids []pagedID) (map[int64]*Job, error) {
	asked, found := map[*store.Shard][]byte{}, map[int64]*Job{}
	for _, next := range ids {
		asked[s.store.ShardOf(next.ID)] = codec.AppendID(asked[s.store.ShardOf(next.ID)], next.ID)
	}
	for sh, joined := range asked {
		var rows []exported
		if err := sh.Run(ctx, "backup/export_jobs", &rows, joined, exportBytes/len(asked)); err != nil {
			return nil, err
		}
		for i, id := range codec.SplitIDs(string(joined))[:len(rows)] {
			j, err := rows[i].decode()
			if err != nil {
				return nil, err
			}
			found[id] = j
		}
	}
	return found, nil
}

func (s Service) exportKeys(ctx context.Context, cursor *Cursor, items []any) ([]any, error) {
	var rows []struct{ Name, Digest string }
	err := s.store.ShardOf(cursor.KeysOf).Run(ctx, "backup/export_keys", &rows, codec.EncodeID(cursor.KeysOf), cursor.Keys, exportIDs)
	for _, row := range rows {
		tenant, key, _ := strings.Cut(row.Name, layout.Separator)
		if row.Digest != "" {
			items = append(items, MergedKey{Job: cursor.KeysOf, Tenant: tenant, Key: codec.Unquote(key), Digest: row.Digest})
		}
	}
	cursor.Keys += exportIDs
	if len(rows) < exportIDs {
		cursor.KeysOf, cursor.Keys = 0, 0
	}
	return items, err
}
