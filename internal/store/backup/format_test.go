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

// Both fixtures hold what populate makes: as a data directory saves it, which is the commands that make
// Redis's data, and as an export. Once a release has written format 1 they must never change.
const (
	savedData   = "../testdata/format1/appendonly.aof"
	savedExport = "../testdata/format1/export.jsonl"
)

var writeFormat1 = flag.Bool("write-format1", false, "write testdata/format1 again")

func TestFormat1IsWrittenOnRequest(t *testing.T) {
	if !*writeFormat1 {
		t.Skip("only with -write-format1")
	}
	t.Setenv("PATH", "") // for miniredis, which saves one file
	server, err := embedded.StartRedis(t.Context(), embedded.RedisConfig{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	s := openSite(t, server.URL, store.DefaultNamespace, 2, founding)
	s.populate()
	s.must(os.WriteFile(savedExport, s.export(), 0o644))
	s.close()
	s.must(server.Close())
	s.must(os.WriteFile(savedData, readFile(t, filepath.Join(server.Dir, "miniredis", "appendonly.aof")), 0o644))
}

func TestRedisDataOfFormat1IsReadAndWorkedOn(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		if err := load(t, url, readFile(t, savedData)); err != nil {
			t.Fatal(err)
		}
		file := readFile(t, savedExport)
		s := openSite(t, url, store.DefaultNamespace, 0, exportedAt(file))
		s.want("shards", len(s.Shards()), 2)
		s.Audit()
		s.wantRecords(recordsOf(file, false))
		s.work()
	})
}

func TestAnExportOfVersion1IsImportedAndWorkedOn(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		file := readFile(t, savedExport)
		s := openSite(t, url, store.DefaultNamespace, 1, exportedAt(file))
		s.restore(file)
		s.wantRecords(recordsOf(file, true))
		s.work()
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
	for reader := bufio.NewReader(bytes.NewReader(commands)); ; {
		command, err := proto.Read(reader)
		if errors.Is(err, io.EOF) {
			return nil
		}
		words, parseErr := proto.ReadStrings(command)
		var args []any
		for _, word := range words {
			args = append(args, word)
		}
		if err := errors.Join(err, parseErr, conn.Do(t.Context(), args...).Err()); err != nil {
			return err
		}
	}
}
