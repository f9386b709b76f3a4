package node_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// logTo gives a node a log, and returns a way to read it.
func logTo(t *testing.T, cfg *node.Config) func() string {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	t.Cleanup(func() { file.Close() })
	cfg.Logger = slog.New(slog.NewTextHandler(file, nil))
	return func() string {
		text, _ := os.ReadFile(file.Name())
		return string(text)
	}
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func TestANodeIsAliveButNotReadyUntilItsServerAnswers(t *testing.T) {
	t.Parallel()
	for _, late := range []string{"Redis", "NATS"} {
		t.Run(late, func(t *testing.T) {
			t.Parallel()
			cfg := node.Config{Listen: freeAddress(t), Redis: testbed.AnyRedis(t), NATS: bearing("hunter2", testbed.NATS(t))}
			url := map[string]*string{"Redis": &cfg.Redis, "NATS": &cfg.NATS}[late]
			link := testbed.Proxy(t, *url)
			link.Cut()
			*url = link.URL
			log := logTo(t, &cfg)
			var n *node.Node
			started := make(chan error, 1)
			go func() {
				var err error
				n, err = node.Start(t.Context(), cfg)
				started <- err
			}()

			c, err := client.New(cfg.Listen, client.RetryFor(0))
			must(t, err)
			defer c.Close()
			testbed.Eventually(t, "the node to be alive", func() bool { return c.Healthy(t.Context()) == nil })
			_, err = c.Submit(t.Context(), double.New(1))
			for _, err := range []error{err, c.Ready(t.Context())} {
				if !errors.Is(err, job.ErrUnavailable) || !strings.Contains(err.Error(), "starting") {
					t.Errorf("got %v, want to hear that it is starting", err)
				}
			}
			testbed.Eventually(t, "the log to name "+late, func() bool { return strings.Contains(log(), late) })

			link.Mend()
			must(t, <-started)
			defer n.Close()
			must(t, c.Ready(t.Context()))
			runAJob(t, n)
			if strings.Contains(log(), "hunter2") {
				t.Errorf("a secret is in:\n%s", log())
			}
		})
	}
}

func TestANodeThatIsWaitingCanBeStopped(t *testing.T) {
	t.Parallel()
	link := testbed.Proxy(t, testbed.NATS(t))
	link.Cut()
	cfg := node.Config{Listen: "127.0.0.1:0", Redis: testbed.AnyRedis(t), NATS: link.URL}
	log := logTo(t, &cfg)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	started := make(chan error, 1)
	go func() {
		_, err := node.Start(ctx, cfg)
		started <- err
	}()
	testbed.Eventually(t, "the node to wait", func() bool { return strings.Contains(log(), "cannot reach NATS") })
	stop()
	if err := <-started; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func TestAHealthyNodeLogsNothing(t *testing.T) {
	t.Parallel()
	cfg := local(t)
	cfg.AdminToken = adminToken
	log := logTo(t, &cfg)
	n := start(t, cfg)
	runAJobOver(t, n, connect(t, bearing(newToken(t, n, "w", job.RoleWorker), n.NATSURL)))
	if _, err := nats.Connect(bearing("user:hunter2", n.NATSURL)); err == nil {
		t.Error("a stranger got in")
	}
	must(t, n.Close())
	if log() != "" {
		t.Errorf("the log holds:\n%s", log())
	}
}

func TestNATSOverTLSWithAPassword(t *testing.T) {
	t.Parallel()
	certs, foreign := testbed.NewCerts(t), testbed.NewCerts(t)
	url := startNATS(t, &server.Options{JetStream: true, TLSConfig: certs.Server(t), TLSVerify: true, Username: "u", Password: "right"}).ClientURL()
	good := node.Config{
		Listen: "127.0.0.1:0", Redis: testbed.AnyRedis(t), NATS: bearing("u:right", url),
		NATSTLS: node.TLSFiles{CA: certs.CA, Cert: certs.ClientCert, Key: certs.ClientKey},
	}
	runAJobOver(t, start(t, good), connect(t, good.NATS, nats.Secure(certs.Client(t))))

	for want, spoil := range map[string]func(*node.Config){
		"credentials are missing, wrong": func(c *node.Config) { c.NATS = bearing("u:hunter2", url) },
		"certificate is not trusted":     func(c *node.Config) { c.NATSTLS.CA = foreign.CA },
		"wants a client certificate":     func(c *node.Config) { c.NATSTLS.Cert, c.NATSTLS.Key = "", "" },
		"does not offer it":              func(c *node.Config) { c.NATS = testbed.NATS(t) },
		"--nats-ca":                      func(c *node.Config) { c.NATSTLS.CA = certs.ClientKey },
		"go together":                    func(c *node.Config) { c.NATSTLS.Key = "" },
		"--nats-creds":                   func(c *node.Config) { c.NATSCreds = certs.CA },
	} {
		cfg := good
		spoil(&cfg)
		if got := refusal(t, cfg); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("got %q, want %q and no password", got, want)
		}
	}
}

func TestNATSWithACredentialsFile(t *testing.T) {
	t.Parallel()
	key := func(create func() (nkeys.KeyPair, error)) (nkeys.KeyPair, string) {
		pair, err := create()
		must(t, err)
		public, err := pair.PublicKey()
		must(t, err)
		return pair, public
	}
	sign := func(claims jwt.Claims, signer nkeys.KeyPair) string {
		signed, err := claims.Encode(signer)
		must(t, err)
		return signed
	}
	operator, operatorID := key(nkeys.CreateOperator)
	_, systemID := key(nkeys.CreateAccount)
	account, accountID := key(nkeys.CreateAccount)
	user, userID := key(nkeys.CreateUser)
	limits := jwt.NewAccountClaims(accountID)
	limits.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, Streams: -1, Consumer: -1}
	accounts := &server.MemAccResolver{}
	must(t, accounts.Store(systemID, sign(jwt.NewAccountClaims(systemID), operator)))
	must(t, accounts.Store(accountID, sign(limits, operator)))
	url := startNATS(t, &server.Options{JetStream: true, TrustedKeys: []string{operatorID}, SystemAccount: systemID, AccountResolver: accounts}).ClientURL()

	seed, err := user.Seed()
	must(t, err)
	creds, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), account), seed)
	must(t, err)
	cfg := node.Config{Listen: "127.0.0.1:0", Redis: testbed.AnyRedis(t), NATS: url}
	if got := refusal(t, cfg); !strings.Contains(got, "credentials are missing") {
		t.Errorf("without the file: got %q", got)
	}
	cfg.NATSCreds = filepath.Join(t.TempDir(), "user.creds")
	must(t, os.WriteFile(cfg.NATSCreds, []byte("\uFEFF"+strings.ReplaceAll(string(creds), "\n", "\r\n")), 0o600)) // as Notepad saves it
	n := start(t, cfg)
	conn, err := n.Connect()
	must(t, err)
	defer conn.Close()
	runAJobOver(t, n, conn)
}
