package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ninesharp/ninesharp/internal/protocol"
)

const (
	// The wait for a reply starts short, to get past a node that died with the request, and grows.
	minPatience = time.Second
	maxPatience = 5 * time.Second
	// So does the pause between tries.
	minPause = 10 * time.Millisecond
	maxPause = 250 * time.Millisecond
	// An outage is logged once it has lasted this long.
	quietFor = time.Second
)

// syncer sends a session's syncs, one at a time.
type syncer struct {
	*Worker
	requests chan *protocol.Sync
	replies  chan synced
}

// synced is a reply, and when the request that got it was sent.
type synced struct {
	protocol.Synced
	sent time.Time
	err  error
}

// Run answers each request, until ctx ends.
func (s syncer) Run(ctx context.Context) {
	for patience := minPatience; ; {
		select {
		case request := <-s.requests:
			reply := s.send(ctx, request.Encode(), patience)
			patience = patienceAfter(time.Since(reply.sent))
			s.replies <- reply
		case <-ctx.Done():
			return
		}
	}
}

// patienceAfter returns the first wait for the next reply. If it stayed short while nodes are slow,
// every request would go twice, and slow them further.
func patienceAfter(roundTrip time.Duration) time.Duration {
	return min(max(minPatience, 2*roundTrip), maxPatience)
}

// send repeats a request until it is answered. Any copy may have been granted leases,
// and only the same request can learn of them.
func (s syncer) send(ctx context.Context, request []byte, patience time.Duration) synced {
	began, logged := time.Now(), false
	for pause := minPause; ; pause = min(2*pause, maxPause) {
		reply := s.try(ctx, request, patience)
		switch {
		case reply.err == nil && logged:
			s.log.Info("reached a node again")
			return reply
		case reply.err == nil || errors.Is(reply.err, nats.ErrConnectionClosed):
			return reply
		case errors.Is(reply.err, context.DeadlineExceeded):
			patience = min(2*patience, maxPatience)
		}
		if !logged && time.Since(began) >= quietFor && ctx.Err() == nil {
			logged = true
			s.log.Warn("cannot reach a node; trying again", "error", s.explain(reply.err))
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return reply
		}
	}
}

func (s syncer) try(ctx context.Context, request []byte, patience time.Duration) synced {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply := synced{sent: time.Now()}
	message, err := s.nc.RequestWithContext(ctx, s.namespace.Sync(), request)
	if reply.err = err; err == nil {
		reply.Synced, reply.err = protocol.DecodeSynced(message.Data)
	}
	return reply
}

func (s syncer) explain(err error) error {
	switch {
	case !s.nc.IsConnected():
		return errors.Join(errors.New("not connected to NATS"), s.nc.LastError())
	case errors.Is(err, nats.ErrNoResponders):
		return fmt.Errorf("no node serves namespace %q on this NATS server", s.namespace)
	}
	return err
}
