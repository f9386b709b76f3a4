package worker

import (
	"testing"
	"time"
)

func TestSync_TimeoutFollowsTheLastRoundTrip(t *testing.T) {
	for roundTrip, want := range map[time.Duration]time.Duration{
		time.Millisecond: minTimeout, 1500 * time.Millisecond: 3 * time.Second, 4 * time.Second: maxTimeout,
	} {
		if got := timeoutAfter(roundTrip); got != want {
			t.Errorf("after %s: got %s, want %s", roundTrip, got, want)
		}
	}
}
