package worker

import (
	"testing"
	"time"
)

func TestAWorkerLooksAheadOnlyWhileItsJobsAreShort(t *testing.T) {
	t.Parallel()
	for work, want := range map[time.Duration]int{time.Millisecond: 200, 200 * time.Millisecond: 50, time.Second: 0} {
		l, now, got := lookahead{slots: 200}, time.Now(), 0
		for range 100_000 {
			now = now.Add(work / 200)
			got = l.size(1, now)
		}
		if idle := l.size(0, now.Add(turnover)); got != want || idle != 0 {
			t.Errorf("jobs of %v: got %d, and %d after a lull; want %d and 0", work, got, idle, want)
		}
	}
}
