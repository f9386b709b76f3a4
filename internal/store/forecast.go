package store

import (
	"context"
	"time"
)

// DueLater counts the waiting jobs that fall due in each of so many minutes, of which the first is the present one.
func (s *Store) DueLater(ctx context.Context, minutes int) (now time.Time, counts []int64, err error) {
	counts = make([]int64, minutes)
	for _, sh := range s.shards {
		for from, more := "", true; more; more = from != "" {
			answer, err := sh.read(ctx, "forecast", from, millis(time.Duration(minutes)*time.Minute))
			if err != nil {
				return now, nil, err
			}
			if now.IsZero() {
				now = answer.at(0).time()
			}
			spans := answer.at(2)
			for i := range spans.len() {
				if minute := int(spans.at(i).at(0).time().Sub(now.Truncate(time.Minute)) / time.Minute); minute < minutes {
					counts[max(0, minute)] += spans.at(i).at(1).int()
				}
			}
			from = spellTime(answer.at(1).time())
		}
	}
	return now, counts, nil
}
