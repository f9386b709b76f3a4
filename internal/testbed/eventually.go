package testbed

import (
	"testing"
	"time"
)

// patience is long enough that only a fault, never a busy machine, uses it up.
const patience = time.Minute

// Eventually waits until done reports true, and fails the test if it never does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 20*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up after %v waiting for: %s", patience, what)
		}
		time.Sleep(pause)
	}
}
