// Package retry repeats a call with growing pauses, and sleeps without outliving a context.
package retry

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

// Policy says how long to pause between tries. The pause doubles from First up to Max, and
// each is shortened by up to half at random, so that callers who failed together do not return together.
type Policy struct {
	First, Max time.Duration
	// Limit, if set, is how long after the first failure a try may still begin.
	Limit time.Duration
}

// Do calls try until it returns anything but an error made by Again or After, and returns that.
// If ctx ends or the limit is reached first, it returns the cause of the last failure.
func (p Policy) Do(ctx context.Context, try func() error) error {
	var firstFailure time.Time
	for pause := p.First; ; pause = min(2*pause, p.Max) {
		err := try()
		failure, retryable := errors.AsType[*retryableError](err)
		if !retryable {
			return err
		}
		if firstFailure.IsZero() {
			firstFailure = time.Now()
		}
		wait := failure.after + pause - rand.N(pause/2+1)
		if p.Limit > 0 && time.Since(firstFailure)+wait > p.Limit {
			return failure.cause
		}
		if Sleep(ctx, wait) != nil {
			return failure.cause
		}
	}
}

type retryableError struct {
	cause error
	after time.Duration
}

func (e *retryableError) Error() string { return e.cause.Error() }

// Again marks a failure as worth another try.
func Again(cause error) error { return After(0, cause) }

// After is Again for a server that has asked for a wait, which is added to the pause.
func After(wait time.Duration, cause error) error { return &retryableError{cause, wait} }

// Sleep waits for d. It returns ctx's error as soon as ctx has ended.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
