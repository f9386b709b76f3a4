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
// It makes its own requests, since the client has none for "up to n, as soon as there are any".
// A pull cannot be taken back, so tickets may come that no slot is free for; the session returns those.
type puller struct {
	nc       *nats.Conn
	messages chan *nats.Msg
	pulls    map[*nats.Subscription]*pull
	// missing is set until a node has been asked to create the consumers.
	missing    bool
	reconnects uint64
}

type pull struct {
	subject string
	// wanted is how many messages the open pull may still bring.
	wanted int
	// until is when the open pull counts as lost, or else when the next may be sent.
	until time.Time
	// size is how many tickets the last message held.
	size int
}

func newPuller(w *Worker) (*puller, error) {
	p := &puller{nc: w.nc, messages: make(chan *nats.Msg, 4096), pulls: map[*nats.Subscription]*pull{}, missing: true}
	for _, queue := range w.queues {
		for _, priority := range protocol.Priorities() {
			sub, err := w.nc.ChanSubscribe(w.nc.NewInbox(), p.messages)
			if err != nil {
				p.close()
				return nil, fmt.Errorf("subscribe for tickets: %w", err)
			}
			p.pulls[sub] = &pull{subject: w.namespace.Pull(priority, queue), size: w.concurrency}
		}
	}
	return p, nil
}

// fill opens the pulls that have ended, each for about so many tickets.
func (p *puller) fill(tickets int) {
	now := time.Now()
	for sub, pl := range p.pulls {
		if pl.wanted > 0 || now.Before(pl.until) {
			continue
		}
		batch := min((tickets+pl.size-1)/pl.size, protocol.MaxItems)
		request := fmt.Appendf(nil, `{"batch":%d,"no_wait":true,"expires":%d}`, batch, pullExpiry)
		if p.nc.PublishRequest(pl.subject, sub.Subject, request) == nil {
			pl.wanted, pl.until = batch, now.Add(pullExpiry+time.Second)
		}
	}
}

// receive returns the tickets in a message, if any. The message is acknowledged at once:
// should this worker die, the store issues the tickets again.
func (p *puller) receive(message *nats.Msg) (protocol.Tickets, bool) {
	pl := p.pulls[message.Sub]
	if len(message.Data) == 0 {
		pl.wanted, pl.until = 0, time.Time{}
		if status := message.Header.Get("Status"); status != "404" && status != "408" {
			p.missing, pl.until = true, time.Now().Add(pullPause)
		}
		return protocol.Tickets{}, false
	}
	_ = message.Ack() // or it is delivered again, and its claim gets nothing
	if pl.wanted--; pl.wanted <= 0 {
		pl.wanted, pl.until = 0, time.Time{}
	}
	tickets, err := protocol.DecodeTickets(message.Data)
	pl.size = max(1, len(tickets.Jobs))
	return tickets, err == nil && len(tickets.Jobs) > 0
}

// check gives up on pulls that should have ended, or that a lost connection took with it.
func (p *puller) check() {
	now, reconnects := time.Now(), p.nc.Stats().Reconnects
	for _, pl := range p.pulls {
		if reconnects != p.reconnects || pl.wanted > 0 && now.After(pl.until) {
			pl.wanted, pl.until, p.missing = 0, time.Time{}, true
		}
	}
	p.reconnects = reconnects
}

// pausing reports whether a pull is waiting to be sent again.
func (p *puller) pausing() bool {
	for _, pl := range p.pulls {
		if pl.wanted == 0 && time.Now().Before(pl.until) {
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
