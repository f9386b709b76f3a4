package redisconn

import (
	"strings"
	"testing"
)

// Counting it twice would raise the recorded number of servers, and so the majority, for good.
func TestInfo_AReplicaThatHasReconnectedCountsOnce(t *testing.T) {
	t.Parallel()
	online, inSync := parseInfo(`connected_slaves:3
slave0:ip=10.0.0.2,port=6379,state=online,offset=10,lag=40
slave1:ip=fd00::3,port=6379,state=online,offset=10,lag=5
slave2:ip=10.0.0.2,port=6379,state=online,offset=90,lag=0
`).replicas()
	if online != 2 || inSync != 1 {
		t.Errorf("got %d online and %d in sync, want 2 and 1", online, inSync)
	}
}

func TestInfo_AnOldServerIsRefused(t *testing.T) {
	t.Parallel()
	const want = "Redis 6.2.14: ninesharp needs Redis 7.0"
	err := parseInfo("redis_version:6.2.14\r\n").check(single)
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestInfo_A32BitServerIsRefused(t *testing.T) {
	t.Parallel()
	err := parseInfo("redis_version:7.2.4\r\narch_bits:32\r\n").check(single)
	if err == nil || !strings.Contains(err.Error(), "use a 64-bit one") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestInfo_Warnings(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		info      string
		isDurable bool
		want      string
	}{
		{"aof_enabled:0", false, "--redis-durable"},
		{"aof_enabled:0", true, ""},
		{"maxmemory:256\nrepl_backlog_active:1\nrepl_backlog_size:256", false, "repl-backlog-size"},
		{"maxmemory:256\nrepl_backlog_active:1\nrepl_backlog_size:16", false, ""},
	} {
		got := strings.Join(parseInfo(c.info).warnings(c.isDurable), "\n")
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%q: got the warnings %q, want %q", c.info, got, c.want)
		}
	}
}
