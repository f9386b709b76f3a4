package node_test

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"go.uber.org/goleak"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const adminToken = "the-admin-token"

var double = job.Define[int]("double")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func local(t *testing.T) node.Config {
	return node.Config{Listen: "127.0.0.1:0", NATSListen: "127.0.0.1:0", Data: filepath.Join(t.TempDir(), "data")}
}

func start(t *testing.T, cfg node.Config) *node.Node {
	t.Helper()
	n, err := node.Start(t.Context(), cfg)
	must(t, err)
	t.Cleanup(func() { must(t, n.Close()) })
	return n
}

func refusal(t *testing.T, cfg node.Config) string {
	t.Helper()
	n, err := node.Start(t.Context(), cfg)
	if err == nil {
		n.Close()
		t.Fatal("the node started")
	}
	return err.Error()
}

// runAJob takes a job from HTTP to a worker that knows only the node's NATS URL, and back.
func runAJob(t *testing.T, n *node.Node) {
	t.Helper()
	runAJobOver(t, n, connect(t, n.NATSURL))
}

func connect(t *testing.T, url string, opts ...nats.Option) *nats.Conn {
	t.Helper()
	conn, err := worker.Connect(url, opts...)
	must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func doubler(t *testing.T, conn *nats.Conn) *worker.Worker {
	t.Helper()
	w, err := worker.New(conn, worker.Logger(slog.New(slog.DiscardHandler)))
	must(t, err)
	worker.Handle(w, double, func(_ context.Context, j *worker.Job[int]) error { return j.SetResult(2 * j.Args) })
	return w
}

func admin(t *testing.T, n *node.Node) *client.Client {
	t.Helper()
	c, err := n.Client()
	must(t, err)
	return c
}

func runAJobOver(t *testing.T, n *node.Node, conn *nats.Conn) {
	t.Helper()
	w := doubler(t, conn)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- w.Run(ctx) }()
	defer func() { stop(); must(t, <-stopped) }()

	producer := admin(t, n)
	submitted, err := producer.Submit(ctx, double.New(21))
	must(t, err)
	testbed.Eventually(t, "the result 42", func() bool {
		j, err := producer.Get(ctx, submitted.ID)
		return err == nil && string(j.Result) == "42"
	})
}

func TestJobsRunWithEitherServerGivenOrNot(t *testing.T) {
	t.Parallel()
	for _, given := range []string{"neither", "redis", "nats", "redis and nats"} {
		t.Run(given, func(t *testing.T) {
			t.Parallel()
			cfg := local(t)
			if strings.Contains(given, "redis") {
				cfg.Redis = testbed.AnyRedis(t)
			}
			if strings.Contains(given, "nats") {
				cfg.NATS = testbed.NATS(t)
			}
			runAJob(t, start(t, cfg))
			if _, err := os.Stat(cfg.Data); (err == nil) != (cfg.Redis == "") {
				t.Errorf("only a node with its own Redis should have a data directory; stat says %v", err)
			}
		})
	}
}

func TestAPortInUseIsNamedWithItsFlag(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	address := taken.Addr().String()

	free := local(t)
	http, nats := free, free
	http.Listen, nats.NATSListen = address, address
	for flag, cfg := range map[string]node.Config{"--listen": http, "--nats-listen": nats} {
		if got := refusal(t, cfg); !strings.HasPrefix(got, address+" is already in use") || !strings.HasSuffix(got, flag) {
			t.Errorf("got %q, want the address and %s", got, flag)
		}
	}
	start(t, free) // the failed starts left the directory free
}

func TestOnlyLoopbackAddressesAreValidWithoutAToken(t *testing.T) {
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
		http, nats := local(t), local(t)
		http.Listen, nats.NATSListen = address, address
		for _, err := range []error{http.Validate(), nats.Validate()} {
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got error %v, want %q", address, err, want)
			}
		}
		http.AdminToken, nats.Insecure = adminToken, true
		for _, err := range []error{http.Validate(), nats.Validate()} {
			if (err != nil) != (want == "expected HOST:PORT") {
				t.Errorf("%q with a token or --insecure: got error %v", address, err)
			}
		}
	}
}

func TestAMalformedURLFailsTheStartWithoutShowingItsPassword(t *testing.T) {
	t.Parallel()
	for _, password := range []string{"hunter2%zz", "hunter2/x", "hunter2#x", "hunter2?x", "hunter2 x"} {
		redis, nats := local(t), local(t)
		redis.Redis = "redis://user:" + password + "@127.0.0.1:0"
		nats.NATS = "nats://user:" + password + "@127.0.0.1:0"
		for _, cfg := range []node.Config{redis, nats} {
			if got := refusal(t, cfg); !strings.Contains(got, "URL") || strings.Contains(got, "hunter2") {
				t.Errorf("got %q, want a word about the URL and no password", got)
			}
		}
	}
}

func TestANATSServerWithoutJetStreamFailsTheStart(t *testing.T) {
	t.Parallel()
	cfg := local(t)
	cfg.NATS = startNATS(t, &server.Options{}).ClientURL()
	if got := refusal(t, cfg); !strings.Contains(got, "--jetstream") {
		t.Errorf("got %q, want it to name --jetstream", got)
	}
}

// startNATS runs a server on loopback, on a free port unless the options name one.
func startNATS(t *testing.T, options *server.Options) *server.Server {
	t.Helper()
	options.Host, options.Port, options.NoSigs = "127.0.0.1", cmp.Or(options.Port, server.RANDOM_PORT), true
	options.StoreDir, options.AuthTimeout, options.TLSTimeout = t.TempDir(), 60, 60
	s, err := server.NewServer(options)
	must(t, err)
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	return s
}
