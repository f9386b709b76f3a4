package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/retry"
)

const (
	// The timeout of a request starts short, to get past a node that died with it, and doubles.
	minTimeout = time.Second
	maxTimeout = 5 * time.Second

	logOutageAfter = time.Second
)

// retryPolicy is that of syncs and saves. It has no limit.
func retryPolicy() retry.Policy {
	return retry.Policy{First: 10 * time.Millisecond, Max: 250 * time.Millisecond}
}

// syncer sends a session's syncs, one at a time.
type syncer struct {
	*Worker
	requests chan *protocol.Sync
	replies  chan syncReply
	// room is the leases of the last reply, which the session has copied by the time that it sends again.
	room []protocol.Lease
}

// syncReply is a reply, and when the request that got it was sent.
type syncReply struct {
	protocol.Synced
	sent time.Time
	err  error
}

// Run answers each request, until ctx ends.
func (s *syncer) Run(ctx context.Context) {
	timeout := minTimeout
	for {
		select {
		case request := <-s.requests:
			reply := s.send(ctx, request.Encode(), timeout)
			timeout = timeoutAfter(time.Since(reply.sent))
			s.room = reply.Leases
			s.replies <- reply
		case <-ctx.Done():
			return
		}
	}
}

// timeoutAfter returns the next request's first timeout. If that stayed short while nodes are slow,
// every request would be sent twice, and slow them further.
func timeoutAfter(roundTrip time.Duration) time.Duration {
	return min(max(minTimeout, 2*roundTrip), maxTimeout)
}

// send retries a request until it is answered, the connection is closed or ctx ends. It cannot move on,
// because any copy may have been granted leases, and only the same request gets that reply.
func (s *syncer) send(ctx context.Context, request []byte, timeout time.Duration) syncReply {
	var reply syncReply
	began := time.Now()
	logged := false
	err := retryPolicy().Do(ctx, func() error {
		reply = s.try(ctx, request, timeout)
		if reply.err == nil || errors.Is(reply.err, nats.ErrConnectionClosed) {
			return reply.err
		}
		if errors.Is(reply.err, context.DeadlineExceeded) {
			timeout = min(2*timeout, maxTimeout)
		}
		if !logged && time.Since(began) >= logOutageAfter && ctx.Err() == nil {
			logged = true
			s.log.Warn("cannot reach a node; trying again", "error", s.explain(reply.err))
		}
		return retry.Again(reply.err)
	})
	if err == nil && logged {
		s.log.Info("reached a node again")
	}
	return reply
}

func (s *syncer) try(ctx context.Context, request []byte, timeout time.Duration) syncReply {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	sent := time.Now()
	message, err := s.nc.RequestWithContext(ctx, s.namespace.Sync(), request)
	if err != nil {
		return syncReply{sent: sent, err: err}
	}
	synced, err := protocol.DecodeSyncedInto(s.room, message.Data)
	return syncReply{synced, sent, err}
}

func (s *syncer) explain(err error) error {
	switch {
	case !s.nc.IsConnected():
		return errors.Join(errors.New("not connected to NATS"), s.nc.LastError())
	case errors.Is(err, nats.ErrNoResponders):
		return fmt.Errorf("no node serves namespace %q on this NATS server", s.namespace)
	}
	return err
}
