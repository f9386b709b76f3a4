package stats

import (
	"context"
	"time"
)

// DueLater counts the waiting jobs that fall due in each of the next minutes, starting with the current one.
// It also returns Redis's time.
func (s Service) DueLater(ctx context.Context, minutes int) (now time.Time, perMinute []int64, err error) {
	perMinute = make([]int64, minutes)
	for _, sh := range s.store.Shards() {
		var reply struct {
			Now     time.Time
			Minutes []struct {
				Start time.Time
				Jobs  int64
			}
		}
		sh.Recount(ctx, false)
		if err := sh.Run(ctx, "query/count_due", &reply, minutes); err != nil {
			return time.Time{}, nil, err
		}
		if now.IsZero() {
			now = reply.Now
		}
		for _, due := range reply.Minutes {
			minute := max(0, int(due.Start.Sub(now.Truncate(time.Minute))/time.Minute))
			if minute < minutes {
				perMinute[minute] += due.Jobs
			}
		}
	}
	return now, perMinute, nil
}
