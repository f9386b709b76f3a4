package store

import (
	"context"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// One reading of an export looks at so many ids, and takes about so many bytes.
const (
	archiveIDs   = 500
	archiveBytes = 4 << 20
)

// ArchivedJob is a job with all that is kept beside it. Its JSON is part of an export's format.
type ArchivedJob struct {
	job.Job
	// ChangedAt is when an unfinished job last changed state, if it has.
	ChangedAt job.Time `json:"changed_at,omitzero"`
	// Lease is the number of its latest lease. Its next must be higher.
	Lease int64 `json:"lease,omitempty"`
	// Digest stands for the request that Key made it from.
	Digest string `json:"digest,omitempty"`
	// Occasion means that it is its schedule's one job for the occasion ScheduledFor.
	Occasion    bool `json:"occasion,omitempty"`
	HoldsUnique bool `json:"holds_unique,omitempty"`
	InLine      bool `json:"in_line,omitempty"` // as in a Submission
	// Place orders the jobs of a line. It is 0 for the one whose turn it is.
	Place int64 `json:"place,omitempty"`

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

// ArchiveMark is how far an export has got in the jobs. The zero value is the start.
type ArchiveMark struct {
	// Shards has the last id looked at in each.
	Shards [slots]pagedID `json:"shards"`
	// Keys is how many of the keys merged into job KeysOf have been read, while there may be more.
	KeysOf int64  `json:"keys_of,omitempty"`
	Keys   uint32 `json:"keys,omitempty"`
	Done   bool   `json:"-"`
}

type pagedID struct {
	Page int64 `json:"p,omitempty"`
	ID   int64 `json:"i,omitempty"`
}

// Reserve makes sure that no number up to last is given out as an id or a lease; 0 changes nothing.
// It returns the time, and a number that none given out so far is above.
func (s *Store) Reserve(ctx context.Context, last int64) (now time.Time, highest int64, err error) {
	for _, sh := range s.shards {
		answer, err := sh.call(ctx, "reserve", last > 0, []any{last})
		if err != nil {
			return time.Time{}, 0, err
		}
		now, highest = answer.at(0).time(), max(highest, answer.at(1).int())
	}
	return now, highest, nil
}

// Archive reads the next jobs, in the order of their ids and up to the id last, and moves the mark on.
// Each item is an ArchivedJob, or a MergedKey that follows its job.
func (s *Store) Archive(ctx context.Context, mark *ArchiveMark, last int64) (items []any, err error) {
	if mark.KeysOf != 0 {
		return s.archiveKeys(ctx, mark, nil)
	}
	ids, err := s.nextIDs(ctx, mark, last)
	if err != nil {
		return nil, err
	}
	found, err := s.readArchived(ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, next := range ids {
		j, read := found[next.ID]
		if !read || len(items) >= archiveIDs {
			return items, nil
		}
		mark.Shards[s.shardOf(next.ID).number] = next
		if j == nil || parseInt(j.page, 0) != next.Page {
			continue
		}
		if items = append(items, *j); j.merged {
			mark.KeysOf, mark.Keys = j.ID, 0
			if items, err = s.archiveKeys(ctx, mark, items); err != nil || mark.KeysOf != 0 {
				return items, err
			}
		}
	}
	mark.Done = len(ids) < archiveIDs
	return items, nil
}

// nextIDs merges the ids that follow the mark in each shard.
func (s *Store) nextIDs(ctx context.Context, mark *ArchiveMark, last int64) ([]pagedID, error) {
	lists := make([][]pagedID, len(s.shards))
	for n, sh := range s.shards {
		var page any = ""
		if mark.Shards[n].ID != 0 {
			page = mark.Shards[n].Page
		}
		pages, err := sh.read(ctx, "exportids", page, spell(mark.Shards[n].ID), spell(last), archiveIDs)
		if err != nil {
			return nil, err
		}
		for i := range pages.len() {
			joined := pages.at(i).at(1).text()
			for k := range len(joined) / numberWidth {
				lists[n] = append(lists[n], pagedID{pages.at(i).at(0).int(), numberAt(joined, k)})
			}
		}
	}
	var ids []pagedID
	for len(ids) < archiveIDs {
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

// readArchived reads the first of each shard's ids that fit. A job that is gone is nil.
func (s *Store) readArchived(ctx context.Context, ids []pagedID) (map[int64]*ArchivedJob, error) {
	asked, found := map[*Shard][]byte{}, map[int64]*ArchivedJob{}
	for _, next := range ids {
		asked[s.shardOf(next.ID)] = appendNumber(asked[s.shardOf(next.ID)], next.ID)
	}
	for sh, joined := range asked {
		rows, err := sh.read(ctx, "exportjobs", joined, archiveBytes/len(asked))
		if err != nil {
			return nil, err
		}
		for i, text := 0, string(joined); i < rows.len(); i++ {
			found[numberAt(text, i)] = decodeArchived(numberAt(text, i), rows.at(i))
		}
	}
	return found, nil
}

func (s *Store) archiveKeys(ctx context.Context, mark *ArchiveMark, items []any) ([]any, error) {
	rows, err := s.shardOf(mark.KeysOf).read(ctx, "exportkeys", spell(mark.KeysOf), mark.Keys, archiveIDs)
	for i := range rows.len() {
		tenant, key, _ := strings.Cut(rows.at(i).at(0).text(), joint)
		if digest, owned := strings.CutPrefix(rows.at(i).at(1).text(), spell(mark.KeysOf)); owned {
			items = append(items, MergedKey{Job: mark.KeysOf, Tenant: tenant, Key: unquote(key), Digest: digest})
		}
	}
	if mark.Keys += archiveIDs; rows.len() < archiveIDs {
		mark.KeysOf, mark.Keys = 0, 0
	}
	return items, err
}
