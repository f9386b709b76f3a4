package dispatcher

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/singleflight"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/trouble"
	"github.com/ninesharp/ninesharp/internal/wire"
)

// streams is the conveyor. Nothing in it matters: a ticket that goes missing is issued again.
type streams struct {
	nc        *nats.Conn
	js        jetstream.JetStream
	namespace wire.Namespace
	trouble   *trouble.Log
	creating  singleflight.Group
}

// publish waits for no acknowledgement, since a ticket's deadline covers every way of losing it.
func (s *streams) publish(issued []store.Tickets) {
	for _, t := range issued {
		subject := s.namespace.LaneSubject(t.Priority, t.Queue, t.Tenant)
		err := s.nc.Publish(subject, wire.Tickets{Generation: t.Generation, Jobs: t.Jobs}.Encode())
		s.trouble.Note(context.Background(), err)
	}
}

// ensure creates what a worker of these queues pulls from. Workers ask for it when they
// start and whenever a pull finds nothing there, which is how vanished streams come back.
func (s *streams) ensure(ctx context.Context, queues []string) bool {
	for _, queue := range queues {
		_, err, _ := s.creating.Do(queue, func() (any, error) {
			ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
			defer cancel()
			var err error
			for _, priority := range wire.Priorities() {
				err = errors.Join(err, s.ensureConsumer(ctx, priority, queue))
			}
			return nil, err
		})
		if s.trouble.Note(ctx, err) {
			return false
		}
	}
	return true
}

func (s *streams) ensureConsumer(ctx context.Context, priority job.Priority, queue string) error {
	stream := s.namespace.Stream(priority)
	config := jetstream.ConsumerConfig{
		Durable:           wire.Consumer(queue),
		FilterSubject:     s.namespace.QueueSubjects(priority, queue),
		AckPolicy:         jetstream.AckExplicitPolicy,
		AckWait:           time.Second, // a worker acks on receipt, so a ticket sent down a dead link goes to another
		MaxDeliver:        -1,
		MaxAckPending:     -1,
		MaxWaiting:        100_000,
		InactiveThreshold: 10 * time.Minute,
	}
	_, err := s.js.CreateConsumer(ctx, stream, config)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if err = s.createStream(ctx, priority); err == nil {
			_, err = s.js.CreateConsumer(ctx, stream, config)
		}
	}
	if err != nil && !errors.Is(err, jetstream.ErrConsumerExists) {
		return fmt.Errorf("create the consumer of queue %s in stream %s: %w", queue, stream, err)
	}
	return nil
}

func (s *streams) createStream(ctx context.Context, priority job.Priority) error {
	config := jetstream.StreamConfig{
		Name:         s.namespace.Stream(priority),
		Subjects:     []string{s.namespace.StreamSubjects(priority)},
		Retention:    jetstream.WorkQueuePolicy,
		Storage:      jetstream.MemoryStorage,
		MaxAge:       wire.TicketLifetime,
		MaxConsumers: 10_000,
		Replicas:     min(3, max(1, len(s.nc.Servers()))),
	}
	if s.nc.ConnectedClusterName() == "" {
		config.Replicas = 1
	}
	_, err := s.js.CreateStream(ctx, config)
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return nil
	}
	return err
}
