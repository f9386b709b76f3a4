// Package attempt runs a handler once, and turns whatever it did into a report.
package attempt

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/nesting"
)

// PermanentError fails a job with no retry.
type PermanentError struct{ Err error }

func (e *PermanentError) Error() string { return e.Err.Error() }
func (e *PermanentError) Unwrap() error { return e.Err }

// SnoozeError puts a job off without spending an attempt.
type SnoozeError struct{ For time.Duration }

func (e *SnoozeError) Error() string { return "snoozed for " + e.For.String() }

// Attempt is one run of a handler.
type Attempt struct {
	result atomic.Pointer[json.RawMessage]
}

// SetResult keeps v, as JSON, for the report of a success.
func (a *Attempt) SetResult(v any) error {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return job.ErrInvalid.Problem("result", "it cannot be marshalled: %v", err)
	}
	result := json.RawMessage(bytes.TrimSuffix(buf.Bytes(), []byte("\n")))
	if len(result) > job.MaxResultBytes {
		return job.ErrTooLarge.Problem("result", "expected at most %d bytes of JSON, got %d", job.MaxResultBytes, len(result))
	}
	if !utf8.Valid(result) || nesting.TooDeep(result) {
		return job.ErrInvalid.Problem("result", "expected valid UTF-8, nested at most %d levels deep", job.MaxDepth)
	}
	a.result.Store(&result)
	return nil
}

// Run calls handle and then, however that ends, done. The report lacks its job and lease.
func (a *Attempt) Run(ctx context.Context, handle func(context.Context) error, done func(job.Report)) {
	report := job.Report{Outcome: job.OutcomeFailed, Error: "the handler called runtime.Goexit"}
	defer func() {
		if value := recover(); value != nil {
			report.Error = cut(fmt.Sprintf("panic: %v\n\n%s", value, debug.Stack()))
		}
		done(report)
	}()
	report = a.report(ctx, handle(ctx))
}

func (a *Attempt) report(ctx context.Context, err error) job.Report {
	if err == nil {
		report := job.Report{Outcome: job.OutcomeSucceeded}
		if result := a.result.Load(); result != nil {
			report.Result = *result
		}
		return report
	}
	if snooze, ok := errors.AsType[*SnoozeError](err); ok {
		return job.Report{Outcome: job.OutcomeSnoozed, RetryIn: new(job.Duration(snooze.For))}
	}
	text := err.Error()
	if cause := context.Cause(ctx); cause != nil && !errors.Is(err, cause) {
		text = cause.Error() + ": " + text // "context canceled" alone explains nothing
	}
	var permanent *PermanentError
	return job.Report{Outcome: job.OutcomeFailed, Error: cut(text), Permanent: errors.As(err, &permanent)}
}

func cut(text string) string {
	if len(text) > job.MaxErrorBytes {
		return strings.ToValidUTF8(text[:job.MaxErrorBytes], "")
	}
	return text
}
