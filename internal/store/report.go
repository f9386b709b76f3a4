package store

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// Finish applies reports, and answers for each in order. It fails as a whole only if Redis answered for none.
func (s *Store) Finish(ctx context.Context, reports []job.Report) ([]error, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	all := sendBatched(reports, func(r job.Report) *batcher[job.Report, error] { return &s.ShardOf(r.Job).reports })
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
	answer, err := sh.RunConfirmed(ctx, "worker/finish_attempts", encodeReports(reports)...)
	sh.store.observeEnds(answer.At(1))
	refused, answers := answer.At(0), make([]error, len(reports))
	for i := range refused.Len() {
		place := refused.At(i).At(0).Int() - 1
		if answers[place] = leaseLost(reports[place].Lease); refused.At(i).At(1).Text() == "missing" {
			answers[place] = noSuchJob(reports[place].Job)
		}
	}
	return answers, err
}

// encodeReports returns the arguments that lua/lib/attempts.lua reads.
func encodeReports(reports []job.Report) []any {
	ids, leases := make([]byte, 0, len(reports)*codec.IDWidth), make([]byte, 0, len(reports)*codec.IDWidth)
	args, unusual := []any{nil, nil, nil}, 0
	for i := range reports {
		r := &reports[i]
		ids, leases = codec.AppendID(ids, r.Job), codec.AppendID(leases, r.Lease)
		if r.Outcome != job.OutcomeSucceeded || len(r.Result) > 0 {
			outcome, text := encodeOutcome(r)
			args = append(args, i+1, outcome, text, encodeWait(r.RetryIn), rand.IntN(1000), codec.Fingerprint(r.Error), []byte(r.Checkpoint))
			unusual++
		}
	}
	args[0], args[1], args[2] = ids, leases, unusual
	return args
}

func encodeOutcome(r *job.Report) (letter, text string) {
	switch {
	case r.Outcome == job.OutcomeSucceeded:
		return "s", string(r.Result)
	case r.Outcome == protocol.OutcomeReleased:
		return "r", ""
	case r.Outcome == job.OutcomeSnoozed:
		return "z", ""
	case r.Permanent:
		return "p", codec.QuoteError(r.Error)
	}
	return "f", codec.QuoteError(r.Error)
}

func encodeWait(wait *job.Duration) any {
	if wait == nil {
		return ""
	}
	return codec.Millis(max(0, time.Duration(*wait)))
}
