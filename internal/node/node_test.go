package node_test

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestStart_JobsRunWithBuiltInOrExternalServers(t *testing.T) {
	t.Parallel()
	for _, given := range []string{"neither", "redis", "nats", "redis and nats"} {
		t.Run(given, func(t *testing.T) {
			t.Parallel()
			cfg := localConfig(t)
			if strings.Contains(given, "redis") {
				cfg.Redis = testbed.AnyRedis(t)
			}
			if strings.Contains(given, "nats") {
				cfg.NATS = testbed.NATS(t)
			}
			newFixture(t, cfg).runJob()
			if _, err := os.Stat(cfg.Data); (err == nil) != (cfg.Redis == "") {
				t.Errorf("only a node with its own Redis should have a data directory; stat says %v", err)
			}
		})
	}
}

func TestStart_PortInUseIsNamedWithItsFlag(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	address := taken.Addr().String()

	free := localConfig(t)
	http, nats := free, free
	http.Listen, nats.NATSListen = address, address
	for flag, cfg := range map[string]node.Config{"--listen": http, "--nats-listen": nats} {
		if got := startError(t, cfg); !strings.HasPrefix(got, address+" is already in use") || !strings.HasSuffix(got, flag) {
			t.Errorf("got %q, want the address and %s", got, flag)
		}
	}
	newFixture(t, free) // the failed starts left the directory free
}

func TestConfig_OnlyLoopbackIsValidWithoutAToken(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"127.0.0.1:0":      "",
		"LocalHost:8900":   "",
		"[::1]:8900":       "",
		":8900":            "not a loopback address",
		"0.0.0.0:8900":     "not a loopback address",
		"[::]:8900":        "not a loopback address",
		"192.0.2.1:8900":   "not a loopback address",
		"example.com:8900": "not a loopback address",
		"":                 "expected HOST:PORT",
		"8900":             "expected HOST:PORT",
		"127.0.0.1:65536":  "expected HOST:PORT",
	} {
		http, nats := localConfig(t), localConfig(t)
		http.Listen, nats.NATSListen = address, address
		for _, err := range []error{http.Validate(), nats.Validate()} {
			if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%q: got error %v, want %q", address, err, want)
			}
		}
		http.AdminToken = adminToken
		nats.Insecure = true
		for _, err := range []error{http.Validate(), nats.Validate()} {
			if (err != nil) != (want == "expected HOST:PORT") {
				t.Errorf("%q with a token or --insecure: got error %v", address, err)
			}
		}
	}
}

func TestConfig_MalformedURLIsRefusedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	for _, password := range []string{"hunter2%zz", "hunter2/x", "hunter2#x", "hunter2?x", "hunter2 x"} {
		redis, nats := localConfig(t), localConfig(t)
		redis.Redis = "redis://user:" + password + "@127.0.0.1:0"
		nats.NATS = "nats://user:" + password + "@127.0.0.1:0"
		for _, cfg := range []node.Config{redis, nats} {
			if got := startError(t, cfg); !strings.Contains(got, "URL") || strings.Contains(got, "hunter2") {
				t.Errorf("got %q, want a word about the URL and no password", got)
			}
		}
	}
}

func TestNATS_ServerWithoutJetStreamFailsTheStart(t *testing.T) {
	t.Parallel()
	cfg := localConfig(t)
	cfg.NATS = startNATS(t, &server.Options{}).ClientURL()
	if got := startError(t, cfg); !strings.Contains(got, "--jetstream") {
		t.Errorf("got %q, want it to name --jetstream", got)
	}
}
