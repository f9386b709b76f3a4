package worker

import (
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ninesharp/ninesharp/internal/protocol"
)

const (
	pullExpiry = 3 * time.Second
	pullPause  = 100 * time.Millisecond // after a pull that found no consumer
)

// puller keeps one pull open on each of the worker's consumers while it has a free slot.
//
// It writes its own pull requests, since nats.go has no call for "up to n, as soon as there are any".
// A pull cannot be cancelled, so tickets may arrive when no slot is free. The session returns those.
type puller struct {
	nc       *nats.Conn
	messages chan *nats.Msg
	pulls    map[*nats.Subscription]*pull
	// needsConsumers is set until a node has been asked to create the consumers.
	needsConsumers bool
	reconnects     uint64
	// maxBatch is the most messages that the server lets one pull ask for.
	maxBatch int
}

// pull is the state of the pull requests to one consumer.
type pull struct {
	subject string
	// pending is how many messages the open request may still bring. It is 0 if none is open.
	pending int
	// until is when the open request counts as lost. With none open, it is when the next may be sent.
	until time.Time
	// ticketsPerMessage is as of the last message.
	ticketsPerMessage int
}

// reset lets the next request be sent at once.
func (pl *pull) reset() {
	pl.pending = 0
	pl.until = time.Time{}
}

func newPuller(w *Worker) (*puller, error) {
	p := &puller{nc: w.nc, messages: make(chan *nats.Msg, 4096), pulls: map[*nats.Subscription]*pull{}, needsConsumers: true, maxBatch: protocol.MaxItems}
	for _, queue := range w.queues {
		for _, priority := range protocol.Priorities() {
			sub, err := w.nc.ChanSubscribe(w.nc.NewInbox(), p.messages)
			if err != nil {
				p.close()
				return nil, fmt.Errorf("subscribe for tickets: %w", err)
			}
			p.pulls[sub] = &pull{subject: w.namespace.Pull(priority, queue), ticketsPerMessage: w.concurrency}
		}
	}
	return p, nil
}

// fill sends a request for about this many tickets to each consumer that has none open.
func (p *puller) fill(tickets int) {
	now := time.Now()
	for sub, pl := range p.pulls {
		if pl.pending > 0 || now.Before(pl.until) {
			continue
		}
		batch := min((tickets+pl.ticketsPerMessage-1)/pl.ticketsPerMessage, p.maxBatch)
		request := fmt.Appendf(nil, `{"batch":%d,"no_wait":true,"expires":%d}`, batch, pullExpiry)
		if err := p.nc.PublishRequest(pl.subject, sub.Subject, request); err != nil {
			continue // the next fill tries again
		}
		pl.pending = batch
		pl.until = now.Add(pullExpiry + time.Second)
	}
}

// receive returns the tickets in a message, if any. The message is acknowledged at once:
// should this worker die, the store issues the tickets again.
func (p *puller) receive(message *nats.Msg) (protocol.Tickets, bool) {
	pl := p.pulls[message.Sub]
	if len(message.Data) == 0 { // a status, which ends the request
		const noMessages, expired = "404", "408"
		pl.reset()
		var limit int
		_, _ = fmt.Sscanf(message.Header.Get("Description"), "Exceeded MaxRequestBatch of %d", &limit) // most say something else
		if limit > 0 && limit < p.maxBatch {
			p.maxBatch = limit
		} else if status := message.Header.Get("Status"); status != noMessages && status != expired {
			p.needsConsumers = true
			pl.until = time.Now().Add(pullPause)
		}
		return protocol.Tickets{}, false
	}
	_ = message.Ack() // if this fails, it is delivered again and the second claim gets nothing
	pl.pending--
	if pl.pending <= 0 {
		pl.reset()
	}
	tickets, err := protocol.DecodeTickets(message.Data)
	pl.ticketsPerMessage = max(1, len(tickets.Jobs))
	return tickets, err == nil && len(tickets.Jobs) > 0
}

// resetLostPulls gives up on requests that should have ended by now, and on all of them after a reconnect.
func (p *puller) resetLostPulls() {
	now := time.Now()
	reconnects := p.nc.Stats().Reconnects
	for _, pl := range p.pulls {
		overdue := pl.pending > 0 && now.After(pl.until)
		if overdue || reconnects != p.reconnects {
			pl.reset()
			p.needsConsumers = true
		}
	}
	p.reconnects = reconnects
}

// isPausing reports whether a pull is waiting to be sent again.
func (p *puller) isPausing() bool {
	for _, pl := range p.pulls {
		if pl.pending == 0 && time.Now().Before(pl.until) {
			return true
		}
	}
	return false
}

func (p *puller) close() {
	for sub := range p.pulls {
		_ = sub.Unsubscribe() // fails only if the subscription is over already
	}
}
