package dispatcher

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/health"
	"github.com/ninesharp/ninesharp/internal/outage"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
)

const (
	replicas       = 3
	requestTimeout = 3 * time.Second
	// ensureWait bounds Ensure, so that an election in NATS does not hold up the reports in the worker's sync.
	// It is less than a worker waits for the reply.
	ensureWait = 700 * time.Millisecond
)

// streams carries tickets to workers. Nothing in it needs keeping: a ticket that goes missing is issued again.
type streams struct {
	nc          *nats.Conn
	js          jetstream.JetStream
	namespace   protocol.Namespace
	outage      *outage.Log
	health      *health.Monitor    // may be nil
	creating    singleflight.Group // by queue
	everCreated atomic.Bool
	leaderless  leaderless
}

// Publish waits for no acknowledgement, since a ticket's deadline covers every way of losing it.
func (s *streams) Publish(issued []store.Issued) {
	for _, t := range issued {
		subject := s.namespace.LaneSubject(t.Priority, t.Queue, t.Tenant)
		_ = s.nc.Publish(subject, t.Encode()) // the node logs a lost connection
	}
}

// Ensure creates what a worker of these queues pulls from, and reports whether tickets are worth issuing.
// Workers ask for it when they start and whenever a pull finds nothing there, which is how vanished
// streams come back.
func (s *streams) Ensure(ctx context.Context, queues []string) bool {
	timeout := time.After(ensureWait)
	for _, queue := range queues {
		done := s.creating.DoChan(queue, func() (any, error) { return nil, s.ensureQueue(ctx, queue) })
		select {
		case result := <-done:
			if result.Err != nil {
				return false
			}
		case <-timeout:
			// One stream may be electing a leader. If they have all existed before, the others can still carry tickets.
			return s.everCreated.Load()
		}
	}
	return true
}

func (s *streams) ensureQueue(ctx context.Context, queue string) error {
	var group errgroup.Group
	for _, priority := range protocol.Priorities() {
		group.Go(func() error {
			err := s.ensureConsumer(ctx, priority, queue)
			giveUp := s.leaderless.record(priority, err, time.Now())
			if giveUp && s.clustered() {
				s.discard(ctx, priority)
			}
			return err
		})
	}
	err := group.Wait()
	s.outage.Note(ctx, err)
	if err == nil {
		s.everCreated.Store(true)
	} else if ctx.Err() == nil && s.nc.IsConnected() {
		s.health.Raise(job.AlarmJetStream, fmt.Sprintf("JetStream cannot carry the tickets of a queue, so its jobs do not start: "+
			"check the NATS cluster, and its account's limits and permissions (%v)", err))
	}
	return err
}

func (s *streams) ensureConsumer(ctx context.Context, priority job.Priority, queue string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stream := s.namespace.Stream(priority)
	if err := s.ensureStream(ctx, priority); err != nil {
		return fmt.Errorf("create stream %s: %w", stream, err)
	}
	config := jetstream.ConsumerConfig{
		Durable:           protocol.Consumer(queue),
		FilterSubject:     s.namespace.QueueSubjects(priority, queue),
		AckPolicy:         jetstream.AckExplicitPolicy,
		AckWait:           time.Second, // a worker acks on receipt, so a ticket sent down a dead connection goes to another
		MaxDeliver:        -1,
		MaxAckPending:     -1,
		MaxWaiting:        100_000,
		InactiveThreshold: 10 * time.Minute,
	}
	_, err := s.js.CreateConsumer(ctx, stream, config)
	if hasCode(err, codeTooManyPending) {
		config.MaxAckPending = 0 // the server's own limit
		_, err = s.js.CreateConsumer(ctx, stream, config)
	}
	if err != nil && !errors.Is(err, jetstream.ErrConsumerExists) {
		return fmt.Errorf("create the consumer of queue %s in stream %s: %w", queue, stream, err)
	}
	return nil
}

// ensureStream creates a priority's stream if it is missing, and gives it the replicas that it lacks.
func (s *streams) ensureStream(ctx context.Context, priority job.Priority) error {
	config := jetstream.StreamConfig{
		Name:         s.namespace.Stream(priority),
		Subjects:     []string{s.namespace.StreamSubjects(priority)},
		Retention:    jetstream.WorkQueuePolicy,
		MaxAge:       protocol.TicketLifetime,
		MaxConsumers: maxConsumers,
		Replicas:     1,
	}
	if s.clustered() {
		config.Replicas = replicas
	}
	stream, err := s.js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return s.createStream(ctx, config)
	}
	if err != nil {
		return err
	}
	if existing := stream.CachedInfo().Config; existing.Replicas < config.Replicas {
		existing.Replicas = config.Replicas
		_, _ = s.js.UpdateStream(ctx, existing) // it works as it is, and the next worker to start tries again
	}
	return nil
}

func (s *streams) clustered() bool { return s.nc.ConnectedClusterName() != "" }

// discard deletes a stream that has lost too many of its servers, so that it is made again on the others.
func (s *streams) discard(ctx context.Context, priority job.Priority) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_ = s.js.DeleteStream(ctx, s.namespace.Stream(priority)) // its dead servers may leave this unanswered
}
