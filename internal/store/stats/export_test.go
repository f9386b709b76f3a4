package stats

import (
	"context"

	"github.com/ninesharp/ninesharp/internal/layout"
)

// MaxNames is how many names a set of counters keeps apart.
const MaxNames = layout.MaxCounterNames

// RecentSuccesses adds up the counts by kind that Failing goes by.
func (s Service) RecentSuccesses(ctx context.Context) (int64, error) {
	_, rings, err := s.readRings(ctx, succeededRing)
	return merge(rings[succeededRing]).sum(), err
}
