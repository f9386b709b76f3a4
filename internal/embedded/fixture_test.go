package embedded

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// useMiniredis is the program for which startRedis runs miniredis.
const useMiniredis = ""

// realRedis is testbed.NeedRedis, which this package cannot import.
func realRedis(t *testing.T) string {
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
	t.Run("miniredis", func(t *testing.T) {
		t.Parallel()
		test(t, useMiniredis)
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		test(t, realRedis(t))
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixture is a data directory, on which a test starts one server after another.
type fixture struct {
	RedisConfig
	t *testing.T
}

func newFixture(t *testing.T) *fixture {
	return &fixture{RedisConfig: RedisConfig{Dir: t.TempDir()}, t: t}
}

func (f *fixture) start(program string) (*Redis, *redis.Client) {
	f.t.Helper()
	server, err := startRedis(f.t.Context(), f.RedisConfig, program)
	must(f.t, err)
	f.t.Cleanup(func() { server.Close() })
	options, err := redis.ParseURL(server.URL)
	must(f.t, err)
	options.ReadTimeout = time.Minute
	client := redis.NewClient(options)
	f.t.Cleanup(func() { client.Close() })
	return server, client
}

// save has a server write some data and stop. It returns that data.
func (f *fixture) save(program string) map[string]any {
	f.t.Helper()
	server, client := f.start(program)
	fill(f.t, client)
	saved := contents(f.t, client)
	must(f.t, server.Close())
	return saved
}

// wantContents starts a server, compares its data, and stops it.
func (f *fixture) wantContents(program string, want map[string]any) {
	f.t.Helper()
	server, client := f.start(program)
	if diff := cmp.Diff(want, contents(f.t, client)); diff != "" {
		f.t.Fatalf("the data changed (-saved +loaded):\n%.2000s", diff)
	}
	must(f.t, server.Close())
}

func (f *fixture) wantRefusal(program, cause string) {
	f.t.Helper()
	server, err := startRedis(f.t.Context(), f.RedisConfig, program)
	if err == nil {
		server.Close()
	}
	if err == nil || !strings.Contains(err.Error(), cause) {
		f.t.Fatalf("got error %v, want one that says %q", err, cause)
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
