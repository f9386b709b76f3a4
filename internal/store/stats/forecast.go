package stats

import (
	"context"
	"time"

	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// DueLater counts the waiting jobs that fall due in each of the next minutes, starting with the current one.
// It also returns Redis's time.
func (s Service) DueLater(ctx context.Context, minutes int) (now time.Time, perMinute []int64, err error) {
	perMinute = make([]int64, minutes)
	for _, sh := range s.store.Shards() {
		readAt, buckets, err := readDueBuckets(ctx, sh, time.Duration(minutes)*time.Minute)
		if err != nil {
			return time.Time{}, nil, err
		}
		if now.IsZero() {
			now = readAt
		}
		currentMinute := now.Truncate(time.Minute)
		for _, bucket := range buckets {
			minute := max(0, int(bucket.start.Sub(currentMinute)/time.Minute))
			if minute < minutes {
				perMinute[minute] += bucket.jobs
			}
		}
	}
	return now, perMinute, nil
}

// dueBucket is a bar of the histogram in lua/lib/due_histogram.lua.
type dueBucket struct {
	start time.Time
	jobs  int64
}

// readDueBuckets reads a shard's histogram as far as some time ahead, a page at a time.
func readDueBuckets(ctx context.Context, sh *store.Shard, ahead time.Duration) (now time.Time, buckets []dueBucket, err error) {
	var from time.Time
	for {
		reply, err := sh.Run(ctx, "query/count_due", codec.EncodeTime(from), codec.Millis(ahead))
		if err != nil {
			return time.Time{}, nil, err
		}
		readAt, next, page := reply.At(0).Time(), reply.At(1).Time(), reply.At(2)
		if now.IsZero() {
			now = readAt
		}
		for i := range page.Len() {
			buckets = append(buckets, dueBucket{start: page.At(i).At(0).Time(), jobs: page.At(i).At(1).Int()})
		}
		if next.IsZero() {
			return now, buckets, nil
		}
		from = next
	}
}
