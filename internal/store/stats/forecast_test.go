package stats_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/stats"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
)

func TestForecast_JobsDueLaterAreCountedByTheMinute(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		start := f.Now
		f.SubmitOne(storetest.RunAt(start.Add(time.Second)))
		f.SubmitN(2, storetest.RunAt(start.Add(5*time.Second)))
		f.SubmitN(3, storetest.RunAt(start.Add(time.Minute)), storetest.Queue("other"))
		f.SubmitN(4, storetest.RunAt(start.Add(119*time.Second)))
		f.SubmitN(5, storetest.RunAt(start.Add(3*time.Minute)))
		f.Advance(2 * time.Second)
		_, counts, err := stats.New(f.Store).DueLater(f.Ctx, 3)
		f.Must(err)
		storetest.DeepEqual(t, "counts", counts, []int64{2, 7, 0})

		spread := make([]store.Submission, 2100) // more buckets than one script reads
		for i := range spread {
			spread[i] = storetest.Submission(storetest.RunAt(start.Add(time.Hour+time.Duration(i/3)*10*time.Second)), storetest.Queue(fmt.Sprint(i%3)))
		}
		f.SubmitAll(spread)
		_, counts, err = stats.New(f.Store).DueLater(f.Ctx, 200)
		f.Must(err)
		for minute := 60; minute < 176; minute++ {
			storetest.Equal(t, fmt.Sprint("minute ", minute), counts[minute], 18)
		}
	})
}
