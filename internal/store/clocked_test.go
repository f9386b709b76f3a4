package store

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"
)

// Clocked is a fixture for the tests outside the package, which may use the API.
type Clocked struct{ *fixture }

// OpenClocked opens a store whose clock stands at now. Close leaves no trace of the clock.
func OpenClocked(t *testing.T, config Config, now time.Time) Clocked {
	t.Helper()
	f := &fixture{t: t, ctx: context.Background(), now: now}
	var err error
	f.Store, err = Open(f.ctx, config)
	f.ok(err)
	f.scripts, err = clockedScripts()
	f.ok(err)
	f.advance(0)
	return Clocked{f}
}

func (c Clocked) Close() {
	for _, sh := range c.shards {
		c.client.HDel(c.ctx, sh.prefix+"shard", "seconds", "micros")
	}
	c.ok(c.Store.Close())
}

func (c Clocked) Now() time.Time          { return c.now }
func (c Clocked) Advance(d time.Duration) { c.advance(d) }
func (c Clocked) Audit()                  { c.audit() }
func (c Clocked) SweepAll()               { c.sweep() }

// IssueTickets has a worker of a queue report a free slot, and claim nothing.
func (c Clocked) IssueTickets(queue string) {
	sync := syncOf("absent", 1)
	sync.Queues = []string{queue}
	c.sync(sync)
	c.dispatch()
}

// Families returns the names of the keys in Redis, less their prefixes and their members.
func (c Clocked) Families() (families []string) {
	for _, key := range c.client.Keys(c.ctx, c.namespace+":*").Val() {
		families = append(families, strings.Split(key, ":")[2])
	}
	slices.Sort(families)
	return slices.Compact(families)
}
