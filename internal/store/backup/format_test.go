package backup_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2/proto"
	"github.com/redis/go-redis/v9"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/migrate"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// Both files hold what populate made in release 1: as a data directory saves it, which is the commands that make
// Redis's data, and as an export. They must never change.
const (
	savedData   = "../testdata/format1/appendonly.aof"
	savedExport = "../testdata/format1/export.jsonl"
)

func TestFormat1_RedisDataIsMigratedAndWorkedOn(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		if err := load(t, url, readFile(t, savedData)); err != nil {
			t.Fatal(err)
		}
		file := readFile(t, savedExport)
		f := newFixture(t, url, store.DefaultNamespace, 0, exportedAt(file))
		f.want("shards", len(f.Shards()), 2)
		f.Must(migrate.Run(f.Ctx, f.Store, slog.New(slog.DiscardHandler)))
		f.Audit()
		f.wantRecords(recordsOf(file, false))
		f.work()
	})
}

// interrupter ends a context when Redis is sent its nth command or pipeline, as if the node had been killed.
type interrupter struct {
	left   atomic.Int64
	cancel context.CancelFunc
}

func (i *interrupter) count() {
	if i.left.Add(-1) == 0 {
		i.cancel()
	}
}

func (*interrupter) DialHook(next redis.DialHook) redis.DialHook { return next }

func (i *interrupter) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		i.count()
		return next(ctx, cmd)
	}
}

func (i *interrupter) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		i.count()
		return next(ctx, cmds)
	}
}

func TestFormat1_AMigrationResumesAfterAKillAtAnyPoint(t *testing.T) {
	t.Parallel()
	url, file, log := testbed.Redis(t), readFile(t, savedExport), slog.New(slog.DiscardHandler)
	for calls, isDone := int64(1), false; !isDone; calls++ {
		if err := load(t, url, readFile(t, savedData)); err != nil {
			t.Fatal(err)
		}
		killed := newFixture(t, url, store.DefaultNamespace, 0, exportedAt(file))
		ctx, cancel := context.WithCancel(t.Context())
		hook := &interrupter{cancel: cancel}
		hook.left.Store(calls)
		for _, sh := range killed.Shards() {
			sh.Primary().AddHook(hook)
		}
		isDone = migrate.Run(ctx, killed.Store, log) == nil
		cancel()
		killed.close()

		f := newFixture(t, url, store.DefaultNamespace, 0, exportedAt(file))
		var nodes errgroup.Group
		for range 2 {
			nodes.Go(func() error { return migrate.Run(f.Ctx, f.Store, log) })
		}
		f.Must(nodes.Wait())
		f.Audit()
		f.wantRecords(recordsOf(file, false))
		storetest.Empty(t, "keys of format 1", f.Format1Keys())
		f.Must(f.Redis().FlushAll(f.Ctx).Err())
		f.close()
	}
}

func TestFormat1_AnExportIsImportedAndWorkedOn(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		file := readFile(t, savedExport)
		f := newFixture(t, url, store.DefaultNamespace, 1, exportedAt(file))
		f.restore(file)
		f.wantRecords(recordsOf(file, true))
		f.work()
	})
}

func exportedAt(file []byte) time.Time { return gjson.GetBytes(file, "ninesharp_export.at").Time() }

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// load sends Redis the commands that follow a saved file's checksum.
func load(t *testing.T, url string, saved []byte) error {
	conn := redis.NewClient(&redis.Options{Addr: strings.TrimPrefix(url, "redis://"), Protocol: 2, DisableIdentity: true})
	defer conn.Close()
	_, commands, _ := bytes.Cut(saved, []byte("\n"))
	reader := bufio.NewReader(bytes.NewReader(commands))
	for {
		command, err := proto.Read(reader)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		words, err := proto.ReadStrings(command)
		if err != nil {
			return err
		}
		var args []any
		for _, word := range words {
			args = append(args, word)
		}
		if err := conn.Do(t.Context(), args...).Err(); err != nil {
			return err
		}
	}
}
