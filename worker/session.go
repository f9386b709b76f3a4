package worker

import (
	"context"
	"crypto/rand"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ninesharp/ninesharp/internal/protocol"
)

// heartbeat is half the time after which the store forgets a worker's free slots.
const heartbeat = time.Second

// session is one Run. Its loop alone touches its fields. It has one sync in flight at a time,
// and whatever happens meanwhile goes in the next.
type session struct {
	*Worker
	id     string
	slots  *slots
	puller *puller
	syncer syncer
	stop   stop

	tickets   []protocol.Tickets // pulled, and neither claimed nor returned
	pulled    int                // how many jobs those are
	inFlight  *protocol.Sync
	claiming  int // tickets that inFlight claims
	lookahead lookahead
	ahead     int // tickets to hold beyond the free slots
	sequence  int64
	backlog   uint32
	due       bool // a sync is wanted even with nothing to carry
	tick      *time.Timer
	// Jobs that take no time are given a moment, so that they all go in one sync.
	linger    *time.Timer
	lingering bool
}

func newSession(ctx context.Context, w *Worker) (*session, error) {
	puller, err := newPuller(w)
	if err != nil {
		return nil, err
	}
	return &session{
		Worker: w,
		id:     rand.Text()[:13],
		puller: puller,
		syncer: syncer{w, make(chan *protocol.Sync, 1), make(chan synced, 1)},
		slots: &slots{
			base: context.WithoutCancel(ctx), handle: w.chain(), name: w.name, saver: saver{w},
			changed: make(chan struct{}, 1), idle: make(chan *slot), held: map[int64]*slot{},
		},
		lookahead: lookahead{slots: w.concurrency},
		tick:      time.NewTimer(heartbeat),
		linger:    time.NewTimer(0),
	}, nil
}

func (s *session) run(ctx context.Context) error {
	var loops sync.WaitGroup
	background, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer loops.Wait()
	defer cancel()
	defer close(s.slots.idle)
	loops.Go(func() { s.syncer.Run(background) })
	loops.Go(func() { renewer{s.Worker, s.slots}.Run(background) })

	checks := time.NewTicker(heartbeat)
	defer checks.Stop()
	for stopping := ctx.Done(); ; {
		s.act()
		select {
		case <-s.slots.changed:
			runtime.Gosched() // jobs that started together often end together, and then share a sync
		case message := <-s.puller.messages:
			s.receive(message)
		case reply := <-s.syncer.replies:
			if reply.err != nil { // the connection is closed for good
				s.puller.close()
				s.slots.cancel()
				return fmt.Errorf("NATS: %w", protocol.WhyClosed(s.nc))
			}
			if s.inFlight.Slots == 0 {
				return nil
			}
			s.answered(reply)
		case <-s.tick.C:
			s.due = true
			s.tick.Reset(heartbeat)
		case <-checks.C:
			s.puller.check()
		case <-s.linger.C:
			s.lingering = false
		case <-stopping:
			stopping = nil
			s.beginStop()
		case <-s.stop.deadline:
			if over, err := s.hurryStop(); over {
				return err
			}
		}
	}
}

// receive takes a message, and any others that have come with it.
func (s *session) receive(message *nats.Msg) {
	for {
		if tickets, ok := s.puller.receive(message); ok {
			s.tickets = append(s.tickets, tickets)
			s.pulled += len(tickets.Jobs)
		}
		if len(s.puller.messages) == 0 {
			return
		}
		message = <-s.puller.messages
	}
}

// act sends a sync if there is anything to say, and pulls for the slots that are still free.
func (s *session) act() {
	running, reports := s.slots.count()
	if s.lingering && running > 0 {
		return
	}
	last := s.stop.begun && running == 0
	tickets := s.pulled > s.ahead || s.pulled > 0 && running < s.concurrency
	if s.inFlight == nil && (s.due || reports > 0 || tickets || last || s.puller.missing && !s.stop.begun) {
		running = s.send()
	}
	asking := s.puller.missing || s.inFlight != nil && s.inFlight.Missing
	if spare := s.concurrency + s.ahead - running - s.claiming - s.pulled; spare > 0 && !asking && !s.stop.begun {
		s.puller.fill(min(spare, s.lookahead.portion()))
	}
}

// send returns how many handlers were running.
func (s *session) send() int {
	reports, running, took := s.slots.take(int(s.nc.MaxPayload()) / 2)
	s.lookahead.count(finished{len(reports), took}, time.Now())
	s.sequence++
	request := &protocol.Sync{
		Session: s.id, Sequence: s.sequence, Worker: s.name, Queues: s.queues, Lease: s.lease, Backlog: s.backlog,
		Slots: s.concurrency, Running: running, Reports: reports,
	}
	// Without a backlog, a ticket held here might be one that an idle worker is waiting for.
	if s.ahead = s.lookahead.ahead(); s.backlog == 0 || s.stop.begun {
		s.ahead = 0
	}
	free := 0
	if !s.stop.begun {
		free, request.Missing = s.concurrency-running, s.puller.missing
	}
	request.Claims, s.claiming = s.takeTickets(free)
	request.Free = min(free+s.ahead, s.claiming+s.lookahead.portion())
	if s.claiming == free {
		request.Returns, _ = s.takeTickets(s.pulled - s.ahead)
	}
	if s.ahead > 0 {
		s.tick.Reset(turnover / 2) // to give them up if the jobs turn out long
	}
	if running, reports := s.slots.count(); s.stop.begun && running+reports+s.pulled == 0 {
		request.Slots = 0
	}
	s.inFlight, s.due, s.puller.missing = request, false, false
	s.syncer.requests <- request
	return running
}

// takeTickets removes up to n tickets, the oldest first, for one request.
func (s *session) takeTickets(n int) (taken []protocol.Tickets, count int) {
	for n = min(n, s.pulled, protocol.MaxItems); count < n; {
		first := &s.tickets[0]
		part := min(n-count, len(first.Jobs))
		taken = append(taken, protocol.Tickets{Generation: first.Generation, Jobs: first.Jobs[:part]})
		count += part
		if first.Jobs = first.Jobs[part:]; len(first.Jobs) == 0 {
			s.tickets = s.tickets[1:]
		}
	}
	s.pulled -= count
	return taken, count
}

func (s *session) answered(reply synced) {
	if s.stop.begun {
		s.slots.release(reply.Grants)
	} else {
		s.slots.start(reply.Grants, reply.sent)
		if s.lingering = s.lookahead.instant() && s.backlog != 0; s.lingering {
			s.linger.Reset(time.Millisecond)
		}
	}
	s.slots.forget(s.inFlight.Reports)
	if len(reply.Lost) > 0 {
		s.log.Warn("outcomes were not recorded: the jobs were cancelled or their leases had ended", "jobs", len(reply.Lost))
	}
	if s.inFlight.Missing && s.puller.pausing() {
		s.tick.Reset(pullPause)
	}
	s.due = s.due || reply.Backlog != s.backlog
	s.inFlight, s.claiming, s.backlog = nil, 0, reply.Backlog
}
