package storetest

import (
	"fmt"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/lua"
)

// The scripts read the time in one place. A fixture replaces that with a read of two fields that Advance writes.
const (
	readRedisClock = "local time = redis.call('TIME')"
	readTestClock  = "local time = redis.call('HMGET', KEYS[1], 'seconds', 'micros')"
)

// Advance moves the clock, which may go back.
func (f *Fixture) Advance(d time.Duration) {
	f.T.Helper()
	f.Now = f.Now.Add(d)
	for _, sh := range f.Shards() {
		f.Must(sh.Primary().HSet(f.Ctx, MetadataKey(sh), "seconds", f.Now.Unix(), "micros", f.Now.Nanosecond()/1000).Err())
	}
}

// RemoveClock leaves Redis with only what a store would have written. No script can run afterwards.
func (f *Fixture) RemoveClock() {
	f.T.Helper()
	for _, sh := range f.Shards() {
		f.Must(sh.Primary().HDel(f.Ctx, MetadataKey(sh), "seconds", "micros").Err())
	}
}

// SkewedScripts returns scripts for store.Config that see Redis's clock as ahead by some whole seconds.
func SkewedScripts(t TB, ahead time.Duration) map[string]string {
	t.Helper()
	return scriptsWithClock(t, fmt.Sprintf("%s; time[1] = time[1] + %d", readRedisClock, int(ahead.Seconds())))
}

func scriptsWithClock(t TB, readClock string) map[string]string {
	t.Helper()
	scripts, err := lua.Sources()
	if err != nil {
		t.Fatalf("link the scripts: %v", err)
	}
	for name, source := range scripts {
		if strings.Count(source, "'TIME'") != strings.Count(source, readRedisClock) {
			t.Fatalf("script %s reads the time other than by %q, so a test cannot set it", name, readRedisClock)
		}
		scripts[name] = strings.ReplaceAll(source, readRedisClock, readClock)
	}
	return scripts
}
