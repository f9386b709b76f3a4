package search

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
)

// Causes returns up to limit groups of dead jobs, largest first. Each shard adds its 1,000 largest to the counts.
func (s Service) Causes(ctx context.Context, limit int) ([]job.Cause, error) {
	counts, holders := map[string]int64{}, map[string]*store.Shard{}
	for _, sh := range s.store.Shards() {
		var largest map[string]int64
		if err := sh.Run(ctx, "query/list_causes", &largest, job.MaxBatch); err != nil {
			return nil, err
		}
		for name, count := range largest {
			counts[name] += count
			holders[name] = sh
		}
	}
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	causes := []job.Cause{}
	for _, name := range names[:min(limit, len(names))] {
		sample := scan{store: s.store, shard: holders[name], filter: &Filter{State: job.Dead, Cause: name}, withErrors: true, position: newest}
		if err := sample.advance(ctx, 1); err != nil {
			return nil, err
		}
		for _, m := range sample.found { // none, if the group has just been replayed
			causes = append(causes, job.Cause{
				Cause: name, Count: counts[name], Kind: m.Kind, Job: m.ID, Error: lastError(&m.Job), DiedAt: m.FinishedAt,
			})
		}
	}
	return causes, nil
}
