package store

import (
	"cmp"
	"context"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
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

// refusedReport is a report whose lease was not valid.
type refusedReport struct {
	Place   int // from 1
	Missing bool
}

func (sh *Shard) finish(ctx context.Context, reports []job.Report) ([]error, error) {
	var reply struct {
		Refused []refusedReport
		Ended   []layout.Ended
	}
	err := sh.RunConfirmed(ctx, "worker/finish_attempts", &reply, encodeReports(reports)...)
	sh.store.observeEnds(reply.Ended)
	answers := make([]error, len(reports))
	for _, refused := range reply.Refused {
		i := refused.Place - 1
		answers[i] = leaseLost(reports[i].Lease)
		if refused.Missing {
			answers[i] = noSuchJob(reports[i].Job)
		}
	}
	return answers, err
}

// encodeReports returns the arguments that lua/lib/attempts.lua reads.
func encodeReports(reports []job.Report) []any {
	ids, leases := make([]byte, 0, len(reports)*layout.IDWidth), make([]byte, 0, len(reports)*layout.IDWidth)
	args, unusual := []any{nil, nil, nil}, 0
	for i := range reports {
		r := &reports[i]
		ids, leases = codec.AppendID(ids, r.Job), codec.AppendID(leases, r.Lease)
		if r.Outcome != job.OutcomeSucceeded || len(r.Result) > 0 {
			outcome, text := encodeOutcome(r)
			args = append(args, i+1, outcome, text, encodeWait(r.RetryIn), codec.Fingerprint(r.Error), []byte(r.Checkpoint))
			unusual++
		}
	}
	args[0], args[1], args[2] = ids, leases, unusual
	return args
}

func encodeOutcome(r *job.Report) (letter, text string) {
	switch {
	case r.Outcome == job.OutcomeSucceeded:
		return layout.OutcomeSucceeded, string(r.Result)
	case r.Outcome == protocol.OutcomeReleased:
		return layout.OutcomeReleased, ""
	case r.Outcome == job.OutcomeSnoozed:
		return layout.OutcomeSnoozed, ""
	case r.Permanent:
		return layout.OutcomePermanent, codec.QuoteError(r.Error)
	}
	return layout.OutcomeFailed, codec.QuoteError(r.Error)
}

func encodeWait(wait *job.Duration) any {
	if wait == nil {
		return ""
	}
	return codec.Millis(max(0, time.Duration(*wait)))
}
