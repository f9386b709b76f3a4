package stats

import (
	"context"
	"time"

	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// DueLater counts the waiting jobs that fall due in each of so many minutes, of which the first is the present one.
func (s Service) DueLater(ctx context.Context, minutes int) (now time.Time, counts []int64, err error) {
	counts = make([]int64, minutes)
	for _, sh := range s.store.Shards() {
		for from, more := "", true; more; more = from != "" {
			answer, err := sh.Run(ctx, "query/count_due", from, codec.Millis(time.Duration(minutes)*time.Minute))
			if err != nil {
				return now, nil, err
			}
			if now.IsZero() {
				now = answer.At(0).Time()
			}
			spans := answer.At(2)
			for i := range spans.Len() {
				if minute := int(spans.At(i).At(0).Time().Sub(now.Truncate(time.Minute)) / time.Minute); minute < minutes {
					counts[max(0, minute)] += spans.At(i).At(1).Int()
				}
			}
			from = codec.EncodeTime(answer.At(1).Time())
		}
	}
	return now, counts, nil
}
