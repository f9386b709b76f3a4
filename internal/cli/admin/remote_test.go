package admin_test

import (
	"net"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestTenantsAndQueuesAreLimitedAndCleared(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.submit("a --tenant a/b --queue mail --delay 1h")
	d.ok("tenant defaults --max-running 5", "Max running 5")
	d.ok("tenant set a/b --max-running 0 --rate 0.5 --burst 2 --weight 3 --max-waiting 9", "Max running 0\n", "Burst 2\n", "Waiting 1")
	d.ok("tenant pause a/b")
	d.ok("tenant", "a/b 1 0 0 0 0 9 0.5/s 3 paused")
	d.ok("tenant set a/b --max-running default", "Max running 5 (default)", "Rate 0.5/s")
	d.ok("tenant resume a/b --json", `"paused":false`)
	d.want(output.ExitUsage, "tenant set a/b --weight 0", "--weight: ")
	d.want(output.ExitUsage, "tenant set a/b", "nothing to change")

	d.ok("queue set mail --rate 14 --burst 3", "Rate 14/s", "Burst 3")
	d.ok("queue pause mail")
	d.ok("queue", "mail 1 0 0 0 - 14/s paused")
	d.ok("queue resume mail")
	d.ok("queue get mail", "Paused false")

	d.want(output.ExitUsage, "tenant delete a/b", "--yes")
	d.ok("stats", "Waiting 1, of which 0 due")
	d.ok("tenant delete a/b --yes")
	testbed.Eventually(t, "the tenant's job is erased", func() bool { return d.counts().Waiting == 0 })
}

func TestAGuardedNodeSaysWhichFlagIsMissing(t *testing.T) {
	t.Parallel()
	const secret = "an-admin-token-that-is-long-enough"
	certs := testbed.NewCerts(t)
	d := newDesk(t, func(cfg *node.Config) {
		cfg.AdminToken, cfg.TLS = secret, node.TLSFiles{Cert: certs.ServerCert, Key: certs.ServerKey}
	})
	trusted := " --ca '" + certs.CA + "'"
	d.want(output.ExitFailure, "stats", "not trusted", "--ca")
	d.want(output.ExitFailure, "stats --ca remote_test.go", "--ca: remote_test.go holds no certificate")
	d.want(output.ExitFailure, "stats --server "+strings.Replace(d.server, "https", "http", 1), "https://")
	d.want(output.ExitFailure, "stats"+trusted, "needs a token; give it with --token")
	d.want(output.ExitFailure, "stats --token wrong"+trusted, "--token: ")

	admin := trusted + " --token " + secret
	shop := trusted + " --token " + strings.TrimSpace(d.ok("token create shop --role producer --tenant acme"+admin))
	d.ok("token list"+admin, "shop producer acme")
	d.ok("token whoami"+shop, "Tenant acme")
	d.ok("job submit a --key k" + shop)
	d.ok("job cancel --key k" + shop)
	d.stdin = "schedules:\n" + scheduleLine("a")
	d.ok("schedule apply - --owner shop --prune"+shop, "create a (tenant acme)")
	d.ok("schedule apply - --owner shop --prune"+shop, "deleted 0; 1 unchanged")
	d.ok("schedule get a"+shop, "Tenant acme")
	d.stdin = `{"kind":"a"}` + "\n" + `{"kind":"a","tenant":"other"}`
	d.want(output.ExitFailure, "job submit --file -"+shop, "line 2: tenant: ")
	d.want(output.ExitFailure, "tenant list"+shop, "role producer")
	d.ok("token revoke shop" + admin)
	d.want(output.ExitFailure, "job list"+shop, "--token: ")
}

func TestANodeThatIsNotRunningIsNamed(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	d := &desk{t: t}
	d.must(err)
	defer listener.Close()
	// The port of a connection's own end is taken, and nothing listens on it.
	conn, err := net.Dial("tcp", listener.Addr().String())
	d.must(err)
	defer conn.Close()
	d.server = conn.LocalAddr().String()
	d.want(output.ExitFailure, "job submit a", "no node answers at "+d.server, "--server")
}
