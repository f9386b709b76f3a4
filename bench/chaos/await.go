package chaos

import (
	"context"
	"fmt"
	"time"

	"github.com/ninesharp/ninesharp/internal/retry"
)

const (
	// awaitTimeout bounds a wait for something that must happen. It is long, so that a busy machine does not fail a run.
	awaitTimeout = 2 * time.Minute
	pollEvery    = 50 * time.Millisecond
)

// await repeats try until it returns nil. After awaitTimeout it gives up with the last error.
func await(ctx context.Context, what string, try func() error) error {
	return awaitEvery(ctx, pollEvery, what, try)
}

func awaitEvery(ctx context.Context, pause time.Duration, what string, try func() error) error {
	err := retry.Policy{First: pause, Max: pause, Limit: awaitTimeout}.Do(ctx, func() error {
		if err := try(); err != nil {
			return retry.Again(err)
		}
		return nil
	})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return fmt.Errorf("waited %v for %s: %w", awaitTimeout, what, err)
	}
}
