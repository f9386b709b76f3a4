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
	return itemWeight + len(r.Result) + len(r.Checkpoint) + 10*min(len(r.Error), job.MaxErrorBytes)
}

func (sh *Shard) finish(ctx context.Context, reports []job.Report) ([]error, error) {
	answer, err := sh.run(ctx, "finish", encodeReports(reports)...)
	sh.store.observeEnds(answer.at(1))
	refused, answers := answer.at(0), make([]error, len(reports))
	for i := range refused.len() {
		place := refused.at(i).at(0).int() - 1
		if answers[place] = leaseLost(reports[place].Lease); refused.at(i).at(1).text() == "missing" {
			answers[place] = noSuchJob(reports[place].Job)
		}
	}
	return answers, err
}

// encodeReports returns the arguments that lua/include/attempts.lua reads.
func encodeReports(reports []job.Report) []any {
	ids, leases := make([]byte, 0, len(reports)*numberWidth), make([]byte, 0, len(reports)*numberWidth)
	args, unusual := []any{nil, nil, nil}, 0
	for i := range reports {
		r := &reports[i]
		ids, leases = appendNumber(ids, r.Job), appendNumber(leases, r.Lease)
		if r.Outcome != job.OutcomeSucceeded || len(r.Result) > 0 {
			outcome, text := spellOutcome(r)
			args = append(args, i+1, outcome, text, spellWait(r.RetryIn), rand.IntN(1000), gistOf(r.Error), []byte(r.Checkpoint))
			unusual++
		}
	}
	args[0], args[1], args[2] = ids, leases, unusual
	return args
}

func spellOutcome(r *job.Report) (letter, text string) {
	switch {
	case r.Outcome == job.OutcomeSucceeded:
		return "s", string(r.Result)
	case r.Outcome == OutcomeReleased:
		return "r", ""
	case r.Outcome == job.OutcomeSnoozed:
		return "z", ""
	case r.Permanent:
		return "p", quoteError(r.Error)
	}
	return "f", quoteError(r.Error)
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
