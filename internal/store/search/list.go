package search

import (
	"context"
	"slices"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// A page ends early once it has taken this many scans, beyond one for each shard, or holds this many bytes.
const (
	scansPerPage = 12
	bytesPerPage = 4 << 20
)

// List returns a page of the jobs that match, newest first. It may be short while next is not empty.
func (s Service) List(ctx context.Context, filter Filter, cursor string, limit int) (jobs []job.Job, next string, err error) {
	scans, err := s.scans(&filter, cursor, false)
	if err != nil {
		return nil, "", err
	}
	picks, err := pickNewest(ctx, scans, limit)
	if err != nil {
		return nil, "", err
	}
	views := map[int64]codec.View{}
	for bytes := 0; len(picks) > 0 && bytes < bytesPerPage; picks = picks[1:] {
		id := picks[0].ID
		if _, read := views[id]; !read {
			if err := s.store.ReadViews(ctx, matchIDs(picks), views); err != nil {
				return nil, "", err
			}
		}
		view := views[id]
		if view.ID == "" {
			continue
		}
		stored, err := view.Decode()
		if err != nil {
			return nil, "", err
		}
		if filter.matches(&stored.Job, stored.ChangedAt()) { // it may have moved on since the scan
			jobs = append(jobs, stored.Job)
			bytes += view.Size()
		}
	}
	for _, unread := range slices.Backward(picks) {
		scans[s.store.ShardOf(unread.ID).Number()].found = []match{unread}
	}
	return jobs, cursorOf(scans), nil
}

// pickNewest merges the shards' matches. A shard that may have a newer one than the others is read on first.
func pickNewest(ctx context.Context, scans []*scan, limit int) (picks []match, err error) {
	newestID := func(sc *scan) int64 {
		if len(sc.found) > 0 {
			return sc.found[0].ID
		}
		return sc.frontier
	}
	for budget := scansPerPage + len(scans); ; {
		var first *scan
		for _, sc := range scans {
			if sc.hasMore() && (first == nil || newestID(sc) > newestID(first)) {
				first = sc
			}
		}
		switch {
		case first == nil, len(first.found) > 0 && len(picks) == limit, len(first.found) == 0 && budget == 0:
			return picks, nil
		case len(first.found) > 0:
			picks, first.found = append(picks, first.found[0]), first.found[1:]
		default:
			wanted := scanSize
			if budget--; first.frontier == newest { // if the newest jobs all match, this many fill the page
				wanted = limit + 1
			}
			if err := first.advance(ctx, wanted); err != nil {
				return nil, err
			}
		}
	}
}
