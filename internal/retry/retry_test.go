package retry

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestPolicy(t *testing.T) {
	away, refused := errors.New("away"), errors.New("refused")
	policy := Policy{First: time.Second, Max: 4 * time.Second}
	limited := Policy{First: time.Millisecond, Max: time.Millisecond, Limit: 25 * time.Second}
	for name, c := range map[string]struct {
		policy      Policy
		timeout     time.Duration
		answers     []error // the last is repeated
		want        error
		least, most time.Duration
	}{
		"pauses_double_up_to_the_max": {
			policy, time.Hour, []error{Again(away), Again(away), Again(away), Again(away), nil}, nil, 5500 * time.Millisecond, 11 * time.Second,
		},
		"other_errors_are_final":   {policy, time.Hour, []error{refused, nil}, refused, 0, 0},
		"ends_with_the_context":    {policy, time.Minute, []error{Again(away)}, away, time.Minute, time.Minute},
		"no_try_begins_past_limit": {limited, time.Hour, []error{After(10*time.Second, away)}, away, 20 * time.Second, 21 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
				defer cancel()
				began, tries := time.Now(), 0
				err := c.policy.Do(ctx, func() error {
					tries++
					return c.answers[min(tries, len(c.answers))-1]
				})
				if took := time.Since(began); !errors.Is(err, c.want) || took < c.least || took > c.most {
					t.Errorf("got %v after %s, want %v after %s to %s", err, took, c.want, c.least, c.most)
				}
			})
		})
	}
}
