package cli

import (
	"os"
	"syscall"
	"testing"
	"time"
)

func TestSignal_ThatComesWithTheFirstIsNotASecond(t *testing.T) {
	// The time of the first signal is in the future for "at once", so that a slow machine cannot outrun the window.
	for since, left := range map[time.Duration]int{-time.Hour: 0, time.Second: 1} {
		signals := make(chan os.Signal, 2)
		signals <- syscall.SIGTERM
		signals <- syscall.SIGTERM
		close(signals)
		awaitSecondSignal(signals, time.Now().Add(-since))
		if len(signals) != left {
			t.Errorf("%s after the first: %d signals are left, want %d", since, len(signals), left)
		}
	}
}
