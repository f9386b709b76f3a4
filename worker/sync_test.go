package worker

import (
	"testing"
	"time"
)

func TestPatienceFollowsTheLastRoundTrip(t *testing.T) {
	for roundTrip, want := range map[time.Duration]time.Duration{
		time.Millisecond: minPatience, 1500 * time.Millisecond: 3 * time.Second, 4 * time.Second: maxPatience,
	} {
		if got := patienceAfter(roundTrip); got != want {
			t.Errorf("after %s: got %s, want %s", roundTrip, got, want)
		}
	}
}
