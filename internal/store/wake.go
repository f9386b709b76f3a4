package store

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// listen passes on the wake-ups that the scripts publish: a wait, and perhaps queues in which a job may start.
// The empty message that follows a gap in the subscription reads as a wait of 0.
func (sh *Shard) listen() {
	alarms := map[string]*alarm{"wake": &sh.due, "tick": &sh.tick}
	sh.Listen([]string{"wake", "tick"}, func(channel, message string) {
		wait, queues, _ := strings.Cut(message, " ")
		alarms[channel].set(codec.Reply{Value: wait}.Wait())
		sh.store.pollers.wake(strings.Fields(queues))
	})
}

// An alarm rings at the earliest time that it has been set to since it last rang.
type alarm struct {
	mu    sync.Mutex
	at    time.Time
	timer *time.Timer
}

func (a *alarm) init() {
	a.timer = time.NewTimer(codec.Never)
}

func (a *alarm) set(wait time.Duration) {
	if wait > slowPoll {
		return // the poll before then will learn of it
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if at := time.Now().Add(wait); a.at.IsZero() || at.Before(a.at) {
		a.at = at
		a.timer.Reset(wait)
	}
}

// wait returns when the alarm rings, after next at the latest. The caller must then ask Redis
// what is next, since the alarm has kept no later time.
func (a *alarm) wait(ctx context.Context, next time.Duration) error {
	a.set(min(next, slowPoll))
	select {
	case <-a.timer.C:
	case <-ctx.Done():
		return ctx.Err()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.at = time.Time{}
	return nil
}

// pollers are the Lease calls in progress. A wake-up goes to the one that has waited longest,
// which passes it on if it leaves work behind, so one job does not set them all running.
type pollers struct {
	mu      sync.Mutex
	byQueue map[string][]*poller
}

type poller struct {
	queues []string
	woken  chan struct{}
}

func (ps *pollers) join(queues []string) *poller {
	p := &poller{queues: queues, woken: make(chan struct{}, 1)}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.byQueue == nil {
		ps.byQueue = map[string][]*poller{}
	}
	for _, queue := range queues {
		ps.byQueue[queue] = append(ps.byQueue[queue], p)
	}
	return p
}

func (ps *pollers) leave(p *poller, passOn bool) {
	ps.mu.Lock()
	for _, queue := range p.queues {
		ps.byQueue[queue] = slices.DeleteFunc(ps.byQueue[queue], func(other *poller) bool { return other == p })
		if len(ps.byQueue[queue]) == 0 {
			delete(ps.byQueue, queue)
		}
	}
	ps.mu.Unlock()
	if passOn || len(p.woken) > 0 {
		ps.wake(p.queues)
	}
}

func (ps *pollers) wake(queues []string) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, queue := range queues {
		if waiting := ps.byQueue[queue]; len(waiting) > 0 {
			select {
			case waiting[0].woken <- struct{}{}:
			default:
			}
		}
	}
}
