package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	locateEvery  = 250 * time.Millisecond
	guideTimeout = time.Second
	guidesAsked  = 3 // in each round
	// forgetAfter lets an epoch that no guide repeats give way to a lower one, as when the sentinels are replaced.
	forgetAfter = 10 * time.Second
)

// A locator knows each shard's primary. It asks guides: the sentinels, or a cluster's own servers.
//
// go-redis's clients for these would not do. One hears of a failover from a single sentinel, and
// only once it is complete; the other sends WAIT to any server.
type locator struct {
	*target

	mu        sync.Mutex
	guides    map[string]*guide
	primaries [slots]primary
	closed    bool
}

type guide struct {
	address string
	client  *redis.Client
	silent  bool // it did not answer the last question
}

// A primary is where a guide says that a shard is. Of two, the one with the higher epoch is the newer.
type primary struct {
	address string
	epoch   int64
	heard   time.Time
	// leaving is set while a sentinel is choosing or promoting its successor.
	leaving bool
}

func newLocator(t *target) *locator {
	l := &locator{target: t, guides: map[string]*guide{}}
	if t.topology == single {
		for i := range l.primaries {
			l.primaries[i].address = t.addresses[0]
		}
	}
	return l
}

func (l *locator) addressOf(shard int) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.primaries[shard].address
}

// allGuides returns those of the URL and, since they may be gone, a cluster's primaries.
func (l *locator) allGuides() []*guide {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil
	}
	addresses := slices.Clone(l.addresses)
	for _, p := range l.primaries {
		if l.topology == cluster && p.address != "" {
			addresses = append(addresses, p.address)
		}
	}
	for _, address := range addresses {
		if l.guides[address] == nil {
			l.guides[address] = &guide{address: address, client: connect(l.guideOptions, address)}
		}
	}
	for address, g := range l.guides {
		if !slices.Contains(addresses, address) {
			_ = g.client.Close() // fails only if a connection is already broken
			delete(l.guides, address)
		}
	}
	return slices.Collect(maps.Values(l.guides))
}

// ask takes in what one guide knows, and returns its word on the first shard.
func (l *locator) ask(ctx context.Context, g *guide) (primary, error) {
	limited, cancel := context.WithTimeout(ctx, guideTimeout)
	defer cancel()
	question := askCluster
	if l.topology == sentinel {
		question = l.askSentinel
	}
	said, err := question(limited, g)

	l.mu.Lock()
	defer l.mu.Unlock()
	if ctx.Err() == nil { // a question that was cut short says nothing of the guide
		g.silent = err != nil
	}
	if err != nil {
		return primary{}, fmt.Errorf("%s %s: %w", l.topology, g.address, err)
	}
	for i, p := range said {
		if known := l.primaries[i]; p.address != "" && (p.epoch >= known.epoch || time.Since(known.heard) > forgetAfter) {
			p.heard = time.Now()
			l.primaries[i] = p
		}
	}
	return said[0], nil
}

// locate asks every guide, and fails only if none answers. A refusal says more than a silence does.
func (l *locator) locate(ctx context.Context) error {
	if l.topology == single {
		return nil
	}
	guides := l.allGuides()
	failures := make([]error, len(guides))
	var asking sync.WaitGroup
	for i, g := range guides {
		asking.Go(func() { _, failures[i] = l.ask(ctx, g) })
	}
	asking.Wait()
	if slices.Contains(failures, nil) {
		return nil
	}
	if i := slices.IndexFunc(failures, isFinal); i >= 0 {
		return failures[i]
	}
	return errors.Join(failures...)
}

// follow calls heard after each answer, until ctx ends. A guide that hangs holds up no other.
func (l *locator) follow(ctx context.Context, heard func()) {
	var asking sync.WaitGroup
	defer asking.Wait()
	for outlast(ctx, locateEvery) {
		guides := l.allGuides()
		for _, i := range rand.Perm(len(guides))[:min(len(guides), guidesAsked)] {
			asking.Go(func() {
				if _, err := l.ask(ctx, guides[i]); err == nil {
					heard()
				}
			})
		}
	}
}

func (l *locator) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	for _, g := range l.guides {
		_ = g.client.Close() // fails only if a connection is already broken
	}
}

// outlast sleeps, and reports whether ctx is still alive.
func outlast(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
