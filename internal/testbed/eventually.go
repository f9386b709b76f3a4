package testbed

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/internal/retry"
)

// waitTimeout is so long that only a bug reaches it, and never a busy machine.
const waitTimeout = time.Minute

// Eventually waits until done reports true, and fails the test if it never does. It works in a cleanup too.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	poll := retry.Policy{First: time.Millisecond, Max: 20 * time.Millisecond, Limit: waitTimeout}
	err := poll.Do(context.Background(), func() error {
		if !done() {
			return retry.Again(errors.New(what))
		}
		return nil
	})
	if err != nil {
		t.Fatalf("gave up after %v waiting for: %v", waitTimeout, err)
	}
}
