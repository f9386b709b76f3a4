package worker

import (
	"testing"
	"time"
)

func TestPrefetch_OnlyWhileJobsAreShort(t *testing.T) {
	t.Parallel()
	type limits struct{ prefetch, maxUnclaimed int }
	for runTime, want := range map[time.Duration]limits{
		10 * time.Microsecond:  {200, 400},
		5 * time.Millisecond:   {40, 40},
		200 * time.Millisecond: {40, 40},
		time.Second:            {0, 40},
	} {
		p := prefetcher{slots: 200}
		now := time.Now()
		for range 10_000 {
			now = now.Add(runTime / 200)
			p.record(completions{1, runTime}, now)
		}
		if got := (limits{p.prefetch(), p.maxUnclaimed()}); got != want {
			t.Errorf("jobs of %v: got %+v, want %+v", runTime, got, want)
		}
		p.record(completions{}, now.Add(prefetchWindow))
		if got := p.prefetch(); got != 0 {
			t.Errorf("jobs of %v: got a prefetch of %d after an idle window, want 0", runTime, got)
		}
	}
}
