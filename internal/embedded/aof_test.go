//go:build unix

package embedded

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/internal/retry"
)

func TestAOF_OneThatIsShorterThanAtACleanStopIsRefused(t *testing.T) {
	t.Parallel()
	program := realRedis(t)
	f := newFixture(t)
	f.save(program)
	home := filepath.Join(f.Dir, redisDir)
	logs, err := filepath.Glob(filepath.Join(home, aofDir, "*.incr.aof"))
	must(t, err)
	info, err := os.Stat(logs[0])
	must(t, err)
	must(t, os.Truncate(logs[0], info.Size()/4))
	f.wantRefusal(program, "has been cut short")
	f.wantRefusal(program, "delete "+filepath.Join(home, sizesName))

	// Without the record it is as after a crash, which may also have interrupted a rewrite.
	must(t, os.Remove(filepath.Join(home, sizesName)))
	leftover := filepath.Join(home, "temp-rewriteaof-12.aof")
	must(t, os.WriteFile(leftover, nil, 0o600))
	var log strings.Builder
	f.Logger = slog.New(slog.NewTextHandler(&log, nil))
	f.MaxMemory = 64 << 20
	_, client := f.start(program)
	if _, err := os.Stat(leftover); err == nil || !strings.Contains(log.String(), "ended in the middle of a change") {
		t.Errorf("got %v for the temporary file and the log %q, want it gone and a warning", err, log.String())
	}
	if got := client.ConfigGet(t.Context(), "maxmemory").Val()["maxmemory"]; got != "67108864" {
		t.Errorf("maxmemory is %s, want 64 MiB", got)
	}
}

func TestMiniredis_RefusesScriptsWhileItCannotSave(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	_, client := f.start(useMiniredis)
	obstacle := filepath.Join(f.Dir, miniredisDir, aofName+".tmp")
	must(t, os.Mkdir(obstacle, 0o700))
	write := redis.NewScript(`return redis.call('INCR', 'n')`)
	awaitRefusal := func(wanted bool) {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		for redis.HasErrorPrefix(write.Run(ctx, client, nil).Err(), "MISCONF") != wanted {
			must(t, retry.Sleep(ctx, 20*time.Millisecond))
		}
	}
	awaitRefusal(true)
	must(t, os.Remove(obstacle))
	awaitRefusal(false)
}
