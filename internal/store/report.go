package store

import (
	"cmp"
	"context"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// OutcomeReleased gives a job back with its attempt refunded, as Release does.
const OutcomeReleased job.Outcome = "released"

// Finish applies reports, and answers for each in order. It fails as a whole only if Redis answered for none.
func (s *Store) Finish(ctx context.Context, reports []job.Report) ([]error, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	all := gather(reports, func(r job.Report) *gatherer[job.Report, error] { return &s.shardOf(r.Job).reports })
	if err := allFailed(all); err != nil {
		return nil, err
	}
	answers := make([]error, len(all))
	for i := range all {
		answers[i] = cmp.Or(all[i].err, all[i].out)
	}
	return answers, nil
}

// A failure weighs as much as the errors that the script reads and writes back may.
func weighReport(r job.Report) int {
	return itemWeight + len(r.Result) + 10*min(len(r.Error), job.MaxErrorBytes)
}

func (sh *Shard) finish(ctx context.Context, reports []job.Report) ([]error, error) {
	args := append(make([]any, 0, 1+4*len(reports)), len(reports))
	answer, err := sh.run(ctx, sh.store.scripts.finish, appendReports(args, reports)...)
	if err != nil {
		return nil, err
	}
	answers := make([]error, len(reports))
	for i, letter := range answer.text() {
		switch letter {
		case 'l':
			answers[i] = leaseLost(reports[i].Lease)
		case 'n':
			answers[i] = noSuchJob(reports[i].Job)
		}
	}
	return answers, nil
}

// appendReports spells reports as lua/include/attempts.lua reads them.
func appendReports(args []any, reports []job.Report) []any {
	for i := range reports {
		r := &reports[i]
		args = append(args, spell(r.Job), spell(r.Lease))
		switch {
		case r.Outcome == job.OutcomeSucceeded && len(r.Result) == 0:
			args = append(args, "s", "")
		case r.Outcome == job.OutcomeSucceeded:
			args = append(args, "s", []byte(r.Result))
		case r.Outcome == OutcomeReleased:
			args = append(args, "r", "")
		case r.Outcome == job.OutcomeSnoozed:
			args = append(args, "z", "", spellWait(r.RetryIn), 0)
		case r.Permanent:
			args = append(args, "p", quoteError(r.Error))
		default:
			args = append(args, "f", quoteError(r.Error), spellWait(r.RetryIn), rand.IntN(1000)) // spreads retries
		}
	}
	return args
}

func spellWait(wait *job.Duration) any {
	if wait == nil {
		return ""
	}
	return millis(max(0, time.Duration(*wait)))
}

// quoteError cuts an error's text to the limit, between characters.
func quoteError(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) > job.MaxErrorBytes {
		text = strings.ToValidUTF8(text[:job.MaxErrorBytes], "")
	}
	return quote(text)
}
