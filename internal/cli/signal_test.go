package cli

import (
	"os"
	"syscall"
	"testing"
	"time"
)

func TestASignalThatComesWithTheFirstIsNoRepeat(t *testing.T) {
	for since, left := range map[time.Duration]int{-time.Hour: 0, time.Second: 1} {
		signals := make(chan os.Signal, 2)
		signals <- syscall.SIGTERM
		signals <- syscall.SIGTERM
		close(signals)
		if awaitRepeat(signals, time.Now().Add(-since)); len(signals) != left {
			t.Errorf("%s after the first: %d signals are left, want %d", since, len(signals), left)
		}
	}
}
