package embedded

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const noProgram = ""

// realProgram is testbed.NeedRedis, which this package cannot import.
func realProgram(t *testing.T) string {
	t.Helper()
	program := FindRedis()
	if program == "" && os.Getenv("NINESHARP_TEST_REDIS") == "required" {
		t.Fatal("NINESHARP_TEST_REDIS=required, but PATH has no Redis")
	}
	if program == "" {
		t.Skip("PATH has no Redis")
	}
	return program
}

func eachProgram(t *testing.T, test func(t *testing.T, program string)) {
	t.Run("miniredis", func(t *testing.T) { t.Parallel(); test(t, noProgram) })
	t.Run("redis", func(t *testing.T) { t.Parallel(); test(t, realProgram(t)) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, cfg RedisConfig, program string) (*Redis, *redis.Client) {
	t.Helper()
	server, err := startRedis(t.Context(), cfg, program)
	must(t, err)
	t.Cleanup(func() { server.Close() })
	options, err := redis.ParseURL(server.URL)
	must(t, err)
	options.ReadTimeout = time.Minute
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return server, client
}

func wantRefusal(t *testing.T, dir, program, cause string) {
	t.Helper()
	server, err := startRedis(t.Context(), RedisConfig{Dir: dir}, program)
	if err == nil {
		server.Close()
	}
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("got error %v, want one that says %q", err, cause)
	}
}

// fill writes every type, with awkward bytes and scores, in keys that need several commands to save.
func fill(t *testing.T, client *redis.Client) {
	t.Helper()
	ctx := t.Context()
	const awkward = "\x00\xff\r\n#*$ \"é"
	var pairs, values []any
	members := []redis.Z{{Score: 1<<53 - 1, Member: awkward}, {Score: 0.30000000000000004, Member: ""}, {Score: -1e-7, Member: "1"}}
	for i := range 1201 {
		pairs = append(pairs, fmt.Sprint("field", i), fmt.Sprint(awkward, i))
		values = append(values, fmt.Sprint(1201-i))
		members = append(members, redis.Z{Score: float64(1797000000000123 + i), Member: fmt.Sprint("m", i)})
	}
	_, err := client.Pipelined(ctx, func(p redis.Pipeliner) error {
		p.Set(ctx, "string", strings.Repeat(awkward, 30000), 0)
		p.Set(ctx, awkward, "", 0)
		p.HSet(ctx, "hash", pairs...)
		p.RPush(ctx, "list", values...)
		p.SAdd(ctx, "set", values...)
		p.ZAdd(ctx, "zset", members...)
		return nil
	})
	must(t, err)
}

func contents(t *testing.T, client *redis.Client) map[string]any {
	t.Helper()
	ctx := t.Context()
	keys, err := client.Keys(ctx, "*").Result()
	must(t, err)
	all := map[string]any{}
	for _, key := range keys {
		switch client.Type(ctx, key).Val() {
		case "hash":
			all[key], err = client.HGetAll(ctx, key).Result()
		case "list":
			all[key], err = client.LRange(ctx, key, 0, -1).Result()
		case "set":
			all[key], err = client.SMembersMap(ctx, key).Result()
		case "zset":
			all[key], err = client.ZRangeWithScores(ctx, key, 0, -1).Result()
		default:
			all[key], err = client.Get(ctx, key).Result()
		}
		must(t, err)
	}
	return all
}

// filled returns a directory that program has saved data in, and that data.
func filled(t *testing.T, program string) (string, map[string]any) {
	t.Helper()
	dir := t.TempDir()
	server, client := start(t, RedisConfig{Dir: dir}, program)
	fill(t, client)
	want := contents(t, client)
	must(t, server.Close())
	return dir, want
}

func wantContents(t *testing.T, dir, program string, want map[string]any) {
	t.Helper()
	server, client := start(t, RedisConfig{Dir: dir}, program)
	if diff := cmp.Diff(want, contents(t, client)); diff != "" {
		t.Fatalf("the data changed (-saved +loaded):\n%.2000s", diff)
	}
	must(t, server.Close())
}

func TestDataSurvivesARestart(t *testing.T) {
	t.Parallel()
	eachProgram(t, func(t *testing.T, program string) {
		dir, want := filled(t, program)
		wantContents(t, dir, program, want)
	})
}

func TestDataCarriesOverFromMiniredisOnce(t *testing.T) {
	t.Parallel()
	program := realProgram(t)
	dir, want := filled(t, noProgram)
	wantContents(t, dir, program, want)

	server, client := start(t, RedisConfig{Dir: dir}, program)
	must(t, client.Del(t.Context(), "list").Err())
	must(t, server.Close())
	delete(want, "list")
	wantContents(t, dir, program, want)
}

func TestACarryOverThatWasInterruptedIsFinished(t *testing.T) {
	t.Parallel()
	program := realProgram(t)
	dir, want := filled(t, noProgram)
	interrupted, err := openDirectory(dir)
	must(t, err)
	_, err = interrupted.prepareForRedis()
	must(t, err)
	interrupted.release()
	wantContents(t, dir, program, want)
}

func TestMiniredisNeverStartsBesideARealRedisData(t *testing.T) {
	t.Parallel()
	program := realProgram(t)
	dir, want := filled(t, program)
	wantRefusal(t, dir, noProgram, "install one")
	wantContents(t, dir, program, want)
}

func TestAHeldDirectoryIsRefused(t *testing.T) {
	t.Parallel()
	eachProgram(t, func(t *testing.T, program string) {
		dir := t.TempDir()
		_, client := start(t, RedisConfig{Dir: dir}, program)
		wantRefusal(t, dir, program, "another ninesharp is using it")
		must(t, client.Ping(t.Context()).Err())
	})
}

func TestAFileIsNoDirectory(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, nil, 0o600))
	wantRefusal(t, path, noProgram, "mkdir")
}

func TestADamagedSnapshotIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	eachProgram(t, func(t *testing.T, program string) {
		dir, _ := filled(t, noProgram)
		path := filepath.Join(dir, miniredisDir, logName)
		whole, err := os.ReadFile(path)
		must(t, err)
		for _, damaged := range [][]byte{
			{},
			whole[:bytes.LastIndex(whole, []byte("\r\n*"))+2],
			bytes.Replace(whole, []byte("field7"), []byte("field8"), 1),
		} {
			must(t, os.WriteFile(path, damaged, 0o600))
			wantRefusal(t, dir, program, "is corrupt")
			if left, err := os.ReadFile(path); err != nil || !bytes.Equal(left, damaged) {
				t.Fatalf("the damaged file was changed (error %v)", err)
			}
		}
	})
}

func TestASnapshotNeverHoldsHalfAScript(t *testing.T) {
	t.Parallel()
	_, client := start(t, RedisConfig{Dir: t.TempDir()}, noProgram)
	_, copied := start(t, RedisConfig{Dir: t.TempDir()}, noProgram)
	ctx := t.Context()
	const both = "redis.call('INCR', 'a') return redis.call('INCR', 'z')"
	var writing sync.WaitGroup
	defer writing.Wait()
	for range 30 {
		writing.Go(func() {
			for range 5 {
				client.Eval(ctx, both, nil)
			}
		})
		must(t, client.Eval(ctx, both, nil).Err())
		snapshot, err := takeSnapshot(ctx, client)
		must(t, err)
		must(t, restoreSnapshot(ctx, copied, snapshot))
		if a, z := copied.Get(ctx, "a").Val(), copied.Get(ctx, "z").Val(); a != z || a == "" {
			t.Fatalf("the snapshot has a=%q and z=%q", a, z)
		}
	}
}

func TestUnchangedDataIsNotWrittenAgain(t *testing.T) {
	t.Parallel()
	dir, want := filled(t, noProgram)
	path := filepath.Join(dir, miniredisDir, logName)
	old := time.Unix(1e9, 0)
	must(t, os.Chtimes(path, old, old))
	wantContents(t, dir, noProgram, want)
	if info, err := os.Stat(path); err != nil || !info.ModTime().Equal(old) {
		t.Fatalf("the snapshot was written again (error %v)", err)
	}
}

func TestCloseSaysWhenTheDataCouldNotBeSaved(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server, client := start(t, RedisConfig{Dir: dir}, noProgram)
	must(t, os.RemoveAll(filepath.Join(dir, miniredisDir)))
	must(t, client.Set(t.Context(), "key", "value", 0).Err())
	if err := server.Close(); err == nil || !strings.Contains(err.Error(), "save the data") {
		t.Fatalf("got error %v, want one about saving", err)
	}
}
