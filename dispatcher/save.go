package dispatcher

import (
	"context"
	"errors"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
)

func (w *workers) save(ctx context.Context, message []byte) []byte {
	request, err := protocol.DecodeSave(message)
	if err != nil {
		return protocol.EncodeError(job.ErrInvalid, err)
	}
	save := store.Save{
		Renewal: store.Renewal{Lease: request.Lease}, Sequence: request.Sequence,
		Progress: request.Progress, Checkpoint: request.Checkpoint,
	}
	if step := request.Step; step != nil {
		save.Step, save.Result, save.Sleep = step.Name, step.Result, step.Sleep
	}
	left, err := w.store.Save(ctx, save)
	if problem, ok := errors.AsType[*job.Problem](err); ok && problem.Code == job.ErrTooLarge {
		return protocol.EncodeError(problem.Code, errors.New(problem.Detail))
	}
	if !errors.Is(err, job.ErrLeaseLost) && w.outage.Note(ctx, err) {
		return protocol.EncodeError(job.ErrUnavailable, err)
	}
	return protocol.EncodeRenewed([]protocol.Renewal{{Lease: request.Lease, Length: left}})
}
