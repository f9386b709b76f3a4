package redisconn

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

	"github.com/ninesharp/ninesharp/internal/retry"
)

const (
	discoverEvery = 250 * time.Millisecond
	seedTimeout   = time.Second
	seedsPerRound = 3
	// forgetEpochAfter is how long an epoch that no seed repeats still outranks a lower one.
	// Epochs start again when the sentinels are replaced.
	forgetEpochAfter = 10 * time.Second
)

// discovery knows each shard's primary. It asks seeds: the sentinels, or a cluster's own servers.
//
// go-redis's clients for these would not do. One hears of a failover from a single sentinel, and
// only once it is complete; the other sends WAIT to any server.
type discovery struct {
	*target

	mu        sync.Mutex
	seeds     map[string]*seed
	primaries primaries
	closed    bool
}

type seed struct {
	address string
	client  *redis.Client
	silent  bool // it did not answer the last question
}

// A primary is where a seed says that a shard is. Of two, the one with the higher epoch is the newer.
type primary struct {
	address string
	epoch   int64
	heardAt time.Time
	// failingOver is set while a sentinel is choosing or promoting its successor.
	failingOver bool
}

// primaries has one for each shard, by its number.
type primaries [MaxShards]primary

func newDiscovery(t *target) *discovery {
	d := &discovery{target: t, seeds: map[string]*seed{}}
	if t.topology == single {
		for i := range d.primaries {
			d.primaries[i].address = t.addresses[0]
		}
	}
	return d
}

func (d *discovery) addressOf(shard int) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.primaries[shard].address
}

// currentSeeds returns those of the URL and, since they may be gone, a cluster's primaries.
func (d *discovery) currentSeeds() []*seed {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil
	}
	addresses := slices.Clone(d.addresses)
	for _, p := range d.primaries {
		if d.topology == cluster && p.address != "" {
			addresses = append(addresses, p.address)
		}
	}
	for _, address := range addresses {
		if d.seeds[address] == nil {
			d.seeds[address] = &seed{address: address, client: newRedisClient(d.seedOptions, address)}
		}
	}
	for address, s := range d.seeds {
		if !slices.Contains(addresses, address) {
			_ = s.client.Close() // fails only if a connection is already broken
			delete(d.seeds, address)
		}
	}
	return slices.Collect(maps.Values(d.seeds))
}

// ask records what one seed knows, and returns its primary for the first shard.
func (d *discovery) ask(ctx context.Context, s *seed) (primary, error) {
	limited, cancel := context.WithTimeout(ctx, seedTimeout)
	defer cancel()
	question := askCluster
	if d.topology == sentinel {
		question = d.askSentinel
	}
	answer, err := question(limited, s)

	d.mu.Lock()
	defer d.mu.Unlock()
	if ctx.Err() == nil { // a question that was cut short says nothing of the seed
		s.silent = err != nil
	}
	if err != nil {
		return primary{}, fmt.Errorf("%s %s: %w", d.topology, s.address, err)
	}
	for i, p := range answer {
		known := d.primaries[i]
		newer := p.epoch >= known.epoch || time.Since(known.heardAt) > forgetEpochAfter
		if p.address != "" && newer {
			p.heardAt = time.Now()
			d.primaries[i] = p
		}
	}
	return answer[0], nil
}

// askAll asks every seed, and fails only if none answers. It prefers to report a refusal, which says more than a timeout.
func (d *discovery) askAll(ctx context.Context) error {
	if d.topology == single {
		return nil
	}
	seeds := d.currentSeeds()
	failures := make([]error, len(seeds))
	var asking sync.WaitGroup
	for i, s := range seeds {
		asking.Go(func() { _, failures[i] = d.ask(ctx, s) })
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

// follow keeps asking, and calls answered after each answer, until ctx ends. A seed that hangs holds up no other.
func (d *discovery) follow(ctx context.Context, answered func()) {
	var asking sync.WaitGroup
	defer asking.Wait()
	for retry.Sleep(ctx, discoverEvery) == nil {
		seeds := d.currentSeeds()
		for _, i := range rand.Perm(len(seeds))[:min(len(seeds), seedsPerRound)] {
			asking.Go(func() {
				if _, err := d.ask(ctx, seeds[i]); err == nil {
					answered()
				}
			})
		}
	}
}

// close also ends the questions in progress.
func (d *discovery) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	for _, s := range d.seeds {
		_ = s.client.Close() // fails only if a connection is already broken
	}
}
