package stats

import "context"

// MaxNames is how many names a set of counters keeps apart.
const MaxNames = mostNames

// RecentSuccesses adds up the counts by kind that Failing goes by.
func (s Service) RecentSuccesses(ctx context.Context) (int64, error) {
	_, rings, err := s.readRings(ctx, succeededRing)
	return sumCounts(rings[0]...).sum(), err
}
