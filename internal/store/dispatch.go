package store

import (
	"context"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// Tickets are the jobs of one JetStream message, which are all of one lane. A claim needs
// only the generation and the jobs.
type Tickets struct {
	Generation    int64
	Jobs          []int64
	Tenant, Queue string
	Priority      job.Priority
}

// Dispatch issues tickets for the due jobs that workers have slots for, and says how long
// it is until there is more to do.
func (sh *Shard) Dispatch(ctx context.Context) (issued []Tickets, next time.Duration, err error) {
	answer, err := sh.run(ctx, "dispatch")
	if err == nil && answer.at(2).len() > 0 {
		return decodeTickets(answer.at(1)), 0, sh.borrow(ctx, answer.at(2))
	}
	return decodeTickets(answer.at(1)), answer.at(0).wait(), err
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
	answer, err := sh.run(ctx, "sweep", millis(sh.retention()))
	sh.store.observeEnds(answer.at(3))
	return Swept{
		Next:    answer.at(0).wait(),
		Leases:  int(answer.at(1).int()),
		Tickets: int(answer.at(2).int()),
	}, err
}

func decodeTickets(messages reply) []Tickets {
	issued := make([]Tickets, messages.len())
	for i := range issued {
		t, message := &issued[i], messages.at(i)
		t.Tenant, t.Queue, t.Priority = parseLane(message.at(0).text())
		t.Generation = parseNumber(message.at(1).text())
		ids := message.at(2).text()
		t.Jobs = make([]int64, len(ids)/numberWidth)
		for k := range t.Jobs {
			t.Jobs[k] = numberAt(ids, k)
		}
	}
	return issued
}

func appendTickets(args []any, list []Tickets) []any {
	args = append(args, len(list))
	for _, t := range list {
		ids := make([]byte, 0, len(t.Jobs)*numberWidth)
		for _, id := range t.Jobs {
			ids = appendNumber(ids, id)
		}
		args = append(args, spell(t.Generation), ids)
	}
	return args
}
