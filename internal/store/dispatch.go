package store

import (
	"context"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// Issued is the tickets of one JetStream message, and the lane that they are all from.
type Issued struct {
	protocol.Tickets
	Tenant, Queue string
	Priority      job.Priority
}

// Dispatch issues tickets for the due jobs that workers have slots for, and says how long
// it is until there is more to do.
func (sh *Shard) Dispatch(ctx context.Context) (issued []Issued, next time.Duration, err error) {
	answer, err := sh.Run(ctx, "job/dispatch_jobs")
	if err == nil && answer.At(2).Len() > 0 {
		return decodeTickets(answer.At(1)), 0, sh.reserveRates(ctx, answer.At(2))
	}
	return decodeTickets(answer.At(1)), answer.At(0).Wait(), err
}

// AwaitDue sleeps for next, or until any node has learned of work that is due sooner.
// One goroutine at a time may call it.
func (sh *Shard) AwaitDue(ctx context.Context, next time.Duration) error {
	return sh.due.wait(ctx, next)
}

// Swept is what one Sweep did.
type Swept struct {
	Leases, Tickets int
	// Next is how long it is until something else runs out.
	Next time.Duration
}

// Sweep ends a bounded number of the leases, tickets and jobs whose time has run out.
func (sh *Shard) Sweep(ctx context.Context) (Swept, error) {
	answer, err := sh.Run(ctx, "job/sweep_jobs", codec.Millis(sh.retention()))
	sh.store.observeEnds(answer.At(3))
	return Swept{
		Next:    answer.At(0).Wait(),
		Leases:  int(answer.At(1).Int()),
		Tickets: int(answer.At(2).Int()),
	}, err
}

func decodeTickets(messages codec.Reply) []Issued {
	issued := make([]Issued, messages.Len())
	for i := range issued {
		t, message := &issued[i], messages.At(i)
		t.Tenant, t.Queue, t.Priority = codec.ParseLane(message.At(0).Text())
		t.DispatchID = codec.ParseID(message.At(1).Text())
		ids := message.At(2).Text()
		t.Jobs = make([]int64, len(ids)/codec.IDWidth)
		for k := range t.Jobs {
			t.Jobs[k] = codec.IDAt(ids, k)
		}
	}
	return issued
}

func appendTickets(args []any, list []protocol.Tickets) []any {
	args = append(args, len(list))
	for _, t := range list {
		ids := make([]byte, 0, len(t.Jobs)*codec.IDWidth)
		for _, id := range t.Jobs {
			ids = codec.AppendID(ids, id)
		}
		args = append(args, codec.EncodeID(t.DispatchID), ids)
	}
	return args
}
