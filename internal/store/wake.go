package store

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// listen passes on the wake-ups that the scripts publish. A message is the microseconds until there is work,
// followed by the queues in which a job may now start. After a gap in the subscription the message is
// empty, which reads as a wait of 0 and so rings the alarm at once.
func (sh *Shard) listen() {
	alarms := map[string]*alarm{layout.ChannelWake: &sh.due, layout.ChannelTick: &sh.tick}
	sh.Listen([]string{layout.ChannelWake, layout.ChannelTick, layout.ChannelStop}, func(channel, message string) {
		if channel == layout.ChannelStop {
			sh.store.stopWatchers.announce(message)
			return
		}
		wait, queues, _ := strings.Cut(message, " ")
		alarms[channel].set(codec.Wait(codec.ParseInt(wait, 0)))
		sh.store.pollers.wake(strings.Fields(queues))
	})
}

// An alarm rings at the earliest time that it has been set to since it last rang.
type alarm struct {
	mu    sync.Mutex
	at    time.Time // zero if it is not set
	timer *time.Timer
}

func (a *alarm) init() {
	a.timer = time.NewTimer(codec.Never)
}

// set brings the alarm forward, unless it will ring sooner already.
func (a *alarm) set(wait time.Duration) {
	if wait > slowPoll {
		return // the waiter asks Redis again before then
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	at := time.Now().Add(wait)
	if a.at.IsZero() || at.Before(a.at) {
		a.at = at
		a.timer.Reset(wait)
	}
}

// wait returns when the alarm rings, and after next or slowPoll at the latest. The alarm keeps only
// its earliest time, so the caller must then ask Redis what is next.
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

// pollers are the Lease calls in progress. A wake-up goes only to the one that has waited longest, so
// that one job does not send them all to Redis. That call passes it on if it may have left jobs behind.
type pollers struct {
	mu      sync.Mutex
	byQueue map[string][]*poller // oldest first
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

// leave removes a poller. It wakes the next ones if passOn is set, or if this one never took its wake-up.
func (ps *pollers) leave(p *poller, passOn bool) {
	ps.remove(p)
	missedWakeup := len(p.woken) > 0
	if passOn || missedWakeup {
		ps.wake(p.queues)
	}
}

func (ps *pollers) remove(p *poller) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, queue := range p.queues {
		ps.byQueue[queue] = slices.DeleteFunc(ps.byQueue[queue], func(other *poller) bool { return other == p })
		if len(ps.byQueue[queue]) == 0 {
			delete(ps.byQueue, queue)
		}
	}
}

// wake wakes the oldest poller of each queue.
func (ps *pollers) wake(queues []string) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, queue := range queues {
		waiting := ps.byQueue[queue]
		if len(waiting) == 0 {
			continue
		}
		select {
		case waiting[0].woken <- struct{}{}:
		default: // it has been woken already
		}
	}
}
