package store

import (
	"context"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// Issued is the tickets of one JetStream message, and the lane that they are all from.
type Issued struct {
	protocol.Tickets
	Tenant, Queue string
	Priority      job.Priority
}

// Lead is how long before its run time a job may get a ticket and a lease. Its worker waits out the rest.
const Lead = layout.Lead * time.Millisecond

// PublishWith lets submits and ticks issue tickets for their own jobs, which they give to publish. Nil ends that.
func (s *Store) PublishWith(publish func([]Issued)) {
	if publish == nil {
		s.publish.Store(nil)
	} else {
		s.publish.Store(&publish)
	}
}

func (s *Store) publishTickets(messages []layout.Message) {
	if publish := s.publish.Load(); publish != nil && len(messages) > 0 {
		(*publish)(decodeTickets(messages))
	}
}

// Dispatch issues tickets for the jobs that workers have slots for: those that are due, and when workers are
// idle those that are due within lead, which is at most Lead. It says how long it is until there is more to do.
func (sh *Shard) Dispatch(ctx context.Context, lead time.Duration) (issued []Issued, next time.Duration, err error) {
	var reply struct {
		Next         time.Duration
		Messages     []layout.Message
		Reservations []reservationRequest
	}
	err = sh.Run(ctx, "job/dispatch_jobs", &reply, lead.Milliseconds())
	if err == nil && len(reply.Reservations) > 0 {
		return decodeTickets(reply.Messages), 0, sh.reserveRates(ctx, reply.Reservations)
	}
	return decodeTickets(reply.Messages), reply.Next, err
}

// AwaitDue sleeps for next, or until any node has learned of work that is due sooner.
// One goroutine at a time may call it.
func (sh *Shard) AwaitDue(ctx context.Context, next time.Duration) error {
	return sh.due.wait(ctx, next)
}

func decodeTickets(messages []layout.Message) []Issued {
	issued := make([]Issued, len(messages))
	for i, message := range messages {
		t := &issued[i]
		t.Tenant, t.Queue, t.Priority = codec.ParseLane(message.Lane)
		t.DispatchID = codec.ParseID(message.DispatchID)
		t.Jobs = codec.SplitIDs(message.IDs)
	}
	return issued
}

func appendTickets(args []any, list []protocol.Tickets) []any {
	args = append(args, len(list))
	for _, t := range list {
		args = append(args, codec.EncodeID(t.DispatchID), codec.JoinIDs(t.Jobs))
	}
	return args
}
