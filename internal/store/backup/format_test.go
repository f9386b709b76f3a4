package backup_test

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2/proto"
	"github.com/redis/go-redis/v9"
	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/internal/embedded"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// Both files hold what populate makes: as a data directory saves it, which is the commands that make
// Redis's data, and as an export. Once a release has written format 1 they must never change.
const (
	savedData   = "../testdata/format1/appendonly.aof"
	savedExport = "../testdata/format1/export.jsonl"
)

var writeFormat1 = flag.Bool("write-format1", false, "write testdata/format1 again")

func TestFormat1_IsWrittenOnRequest(t *testing.T) {
	if !*writeFormat1 {
		t.Skip("only with -write-format1")
	}
	t.Setenv("PATH", "") // for miniredis, which saves one file
	server, err := embedded.StartRedis(t.Context(), embedded.RedisConfig{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	f := newFixture(t, server.URL, store.DefaultNamespace, 2, startTime)
	f.populate()
	f.Must(os.WriteFile(savedExport, f.export(), 0o644))
	f.close()
	f.Must(server.Close())
	f.Must(os.WriteFile(savedData, readFile(t, filepath.Join(server.Dir, "miniredis", "appendonly.aof")), 0o644))
}

func TestFormat1_RedisDataIsReadAndWorkedOn(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		if err := load(t, url, readFile(t, savedData)); err != nil {
			t.Fatal(err)
		}
		file := readFile(t, savedExport)
		f := newFixture(t, url, store.DefaultNamespace, 0, exportedAt(file))
		f.want("shards", len(f.Shards()), 2)
		f.Audit()
		f.wantRecords(recordsOf(file, false))
		f.work()
	})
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
