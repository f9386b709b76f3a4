package admin_test

import (
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/node"
)

func TestCheck_FindsDamageAndRepairsIt(t *testing.T) {
	t.Parallel()
	var url string
	f := newFixture(t, func(cfg *node.Config) { url = cfg.Redis })
	f.submit("mail")
	f.run("check", "Jobs checked: 1. Problems: 0.")

	options, err := redis.ParseURL(url)
	f.must(err)
	conn := redis.NewClient(options)
	defer conn.Close()
	f.must(conn.Del(t.Context(), conn.Keys(t.Context(), "*"+layout.KeyLane+"*").Val()...).Err())
	f.wantExit(1, "check", "found", "check --repair")
	f.run("check --repair", "repaired")
	f.run("check", "Problems: 0.")
	f.finish(1, "")
}
