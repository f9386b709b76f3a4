// Package storetest is the fixture for tests of the store and of what is built on it: a store on a
// real or in-process Redis, a clock that the test moves, and calls that fail the test on an error.
package storetest

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// TB is what testing.TB and rapid.T share.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Fixture is an open store that is closed when its test ends.
type Fixture struct {
	*store.Store
	T TB
	// Ctx lasts through the test's cleanup.
	Ctx context.Context
	// Now is the time that the scripts see, unless they are on Redis's clock.
	Now time.Time
	// Log has all that the store has logged.
	Log *Log

	closeOnce sync.Once
}

// New opens a store with one shard, whose clock moves only when the test calls Advance.
func New(t TB, url string) *Fixture {
	t.Helper()
	return NewSharded(t, url, 1)
}

// NewSharded is New for any number of shards.
func NewSharded(t TB, url string, shards int) *Fixture {
	t.Helper()
	return NewAt(t, store.Config{URL: url, Shards: shards}, time.Date(2030, 1, 2, 9, 0, 0, 0, time.UTC))
}

// NewAt is New for any configuration and starting time.
func NewAt(t TB, config store.Config, now time.Time) *Fixture {
	t.Helper()
	config.Scripts = scriptsWithClock(t, readTestClock)
	f := NewOnRedisClock(t, config)
	f.Now = now
	f.Advance(0)
	return f
}

// NewOnRedisClock opens a store whose time passes by itself, as it does in production.
func NewOnRedisClock(t TB, config store.Config) *Fixture {
	t.Helper()
	f := &Fixture{T: t, Ctx: context.Background(), Now: time.Now(), Log: &Log{}}
	config.Logger = slog.New(slog.NewTextHandler(f.Log, nil))
	var err error
	f.Store, err = store.Open(f.Ctx, config)
	f.Must(err)
	t.Cleanup(f.Close)
	return f
}

// EachRedis runs a test with a fixture from New, on miniredis and on a real Redis.
func EachRedis(t *testing.T, test func(t *testing.T, f *Fixture)) {
	t.Helper()
	testbed.EachRedis(t, func(t *testing.T, url string) { test(t, New(t, url)) })
}

// Close closes the store before the test ends.
func (f *Fixture) Close() {
	f.closeOnce.Do(func() { f.Must(f.Store.Close()) })
}

// Must fails the test if there is an error.
func (f *Fixture) Must(err error) {
	f.T.Helper()
	if err != nil {
		f.T.Fatalf("unexpected error: %v", err)
	}
}
