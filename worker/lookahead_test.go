package worker

import (
	"testing"
	"time"
)

func TestAWorkerLooksAheadOnlyWhileItsJobsAreShort(t *testing.T) {
	t.Parallel()
	for work, want := range map[time.Duration][2]int{
		10 * time.Microsecond: {200, 400}, 5 * time.Millisecond: {40, 40}, 200 * time.Millisecond: {40, 40}, time.Second: {0, 40},
	} {
		l, now := lookahead{slots: 200}, time.Now()
		for range 10_000 {
			now = now.Add(work / 200)
			l.count(finished{1, work}, now)
		}
		got := [2]int{l.ahead(), l.portion()}
		if l.count(finished{}, now.Add(turnover)); got != want || l.ahead() != 0 {
			t.Errorf("jobs of %v: got %v, and %d ahead after a lull; want %v and 0", work, got, l.ahead(), want)
		}
	}
}
