package cron_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cron"
)

func TestNext_ReferenceCases(t *testing.T) {
	t.Parallel()
	const path = "../shared/cron-cases.jsonl" // from the repository's root
	data, err := os.ReadFile("../../" + path)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the reference cases are kept outside the repository, and %s is absent", path)
	}
	if err != nil || len(data) == 0 {
		t.Fatalf("read %d bytes of cases: %v", len(data), err)
	}
	for line := range bytes.Lines(bytes.TrimSpace(data)) {
		var c struct {
			job.Rule
			Why   string
			After time.Time
			Next  []time.Time
			Error bool
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.Why, func(t *testing.T) {
			t.Parallel()
			if c.Error {
				_ = parseError(t, c.Rule)
				return
			}
			wantOccasions(t, mustParse(t, c.Rule), c.After, c.Next)
		})
	}
}

func mustParse(t testing.TB, given job.Rule) *cron.Rule {
	t.Helper()
	rule, err := cron.Parse(given)
	if err != nil {
		t.Fatalf("%+v: %v", given, err)
	}
	return rule
}

func parseError(t *testing.T, given job.Rule) *job.Problem {
	t.Helper()
	_, err := cron.Parse(given)
	problem, ok := errors.AsType[*job.Problem](err)
	if !ok || problem.Code != job.ErrInvalid {
		t.Fatalf("%.80q: got %v, want it refused as invalid", given, err)
	}
	return problem
}

// wantOccasions checks that the occasions that follow after are those of want.
func wantOccasions(t *testing.T, rule *cron.Rule, after time.Time, want []time.Time) {
	t.Helper()
	for _, next := range want {
		if got, ok := rule.Next(after, time.Time{}); !ok || !got.Equal(next) || got.Location() != time.UTC {
			t.Fatalf("%+v after %v: got %v, %t; want %v", rule.Normal(), after.UTC(), got, ok, next.UTC())
		}
		after = next
	}
}
