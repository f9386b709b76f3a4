package node_test

import (
	"context"
	"errors"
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

func TestStart_AliveButNotReadyUntilItsServersAnswer(t *testing.T) {
	t.Parallel()
	for _, late := range []string{"Redis", "NATS"} {
		t.Run(late, func(t *testing.T) {
			t.Parallel()
			cfg := node.Config{Listen: freeAddress(t), Redis: testbed.AnyRedis(t), NATS: withCredentials("hunter2", testbed.NATS(t))}
			url := map[string]*string{"Redis": &cfg.Redis, "NATS": &cfg.NATS}[late]
			proxy := testbed.Proxy(t, *url)
			proxy.Cut()
			*url = proxy.URL
			log := captureLog(t, &cfg)
			f := &fixture{t: t}
			started := make(chan error, 1)
			go func() {
				var err error
				f.Node, err = node.Start(t.Context(), cfg)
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

			proxy.Mend()
			must(t, <-started)
			defer f.Close()
			must(t, c.Ready(t.Context()))
			f.runJob()
			if strings.Contains(log(), "hunter2") {
				t.Errorf("a secret is in:\n%s", log())
			}
		})
	}
}

func TestStart_CanBeStoppedWhileItWaits(t *testing.T) {
	t.Parallel()
	proxy := testbed.Proxy(t, testbed.NATS(t))
	proxy.Cut()
	cfg := node.Config{Listen: "127.0.0.1:0", Redis: testbed.AnyRedis(t), NATS: proxy.URL}
	log := captureLog(t, &cfg)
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

func TestLog_EmptyOnAHealthyNode(t *testing.T) {
	t.Parallel()
	cfg := localConfig(t)
	cfg.AdminToken = adminToken
	log := captureLog(t, &cfg)
	f := newFixture(t, cfg)
	f.runJobOver(connect(t, withCredentials(f.newToken("w", job.RoleWorker), f.NATSURL)))
	if _, err := nats.Connect(withCredentials("user:hunter2", f.NATSURL)); err == nil {
		t.Error("a stranger got in")
	}
	must(t, f.Close())
	if log() != "" {
		t.Errorf("the log holds:\n%s", log())
	}
}

func TestNATS_OverTLSWithAPassword(t *testing.T) {
	t.Parallel()
	certs, foreign := testbed.NewCerts(t), testbed.NewCerts(t)
	url := startNATS(t, &server.Options{JetStream: true, TLSConfig: certs.Server(t), TLSVerify: true, Username: "u", Password: "right"}).ClientURL()
	good := node.Config{
		Listen: "127.0.0.1:0", Redis: testbed.AnyRedis(t), NATS: withCredentials("u:right", url),
		NATSTLS: node.TLSFiles{CA: certs.CA, Cert: certs.ClientCert, Key: certs.ClientKey},
	}
	newFixture(t, good).runJobOver(connect(t, good.NATS, nats.Secure(certs.Client(t))))

	for want, spoil := range map[string]func(*node.Config){
		"credentials are missing, wrong": func(c *node.Config) { c.NATS = withCredentials("u:hunter2", url) },
		"certificate is not trusted":     func(c *node.Config) { c.NATSTLS.CA = foreign.CA },
		"wants a client certificate":     func(c *node.Config) { c.NATSTLS.Cert, c.NATSTLS.Key = "", "" },
		"does not offer it":              func(c *node.Config) { c.NATS = testbed.NATS(t) },
		"--nats-ca":                      func(c *node.Config) { c.NATSTLS.CA = certs.ClientKey },
		"go together":                    func(c *node.Config) { c.NATSTLS.Key = "" },
		"--nats-creds":                   func(c *node.Config) { c.NATSCreds = certs.CA },
	} {
		cfg := good
		spoil(&cfg)
		if got := startError(t, cfg); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("got %q, want %q and no password", got, want)
		}
	}
}

func TestNATS_WithACredentialsFile(t *testing.T) {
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
	if got := startError(t, cfg); !strings.Contains(got, "credentials are missing") {
		t.Errorf("without the file: got %q", got)
	}
	cfg.NATSCreds = filepath.Join(t.TempDir(), "user.creds")
	must(t, os.WriteFile(cfg.NATSCreds, []byte("\uFEFF"+strings.ReplaceAll(string(creds), "\n", "\r\n")), 0o600)) // as Notepad saves it
	f := newFixture(t, cfg)
	conn, err := f.Connect()
	must(t, err)
	defer conn.Close()
	f.runJobOver(conn)
}
