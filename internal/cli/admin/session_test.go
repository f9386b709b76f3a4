package admin_test

import (
	"net"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestNode_WithTLSAndTokensNamesTheMissingFlag(t *testing.T) {
	t.Parallel()
	const secret = "an-admin-token-that-is-long-enough"
	certs := testbed.NewCerts(t)
	f := newFixture(t, func(cfg *node.Config) {
		cfg.AdminToken, cfg.TLS = secret, node.TLSFiles{Cert: certs.ServerCert, Key: certs.ServerKey}
	})
	trusted := " --ca '" + certs.CA + "'"
	f.wantExit(output.ExitFailure, "stats", "not trusted", "--ca")
	f.wantExit(output.ExitFailure, "stats --ca session_test.go", "--ca: session_test.go holds no certificate")
	f.wantExit(output.ExitFailure, "stats --server "+strings.Replace(f.server, "https", "http", 1), "https://")
	f.wantExit(output.ExitFailure, "stats"+trusted, "needs a token; give it with --token")
	f.wantExit(output.ExitFailure, "stats --token wrong"+trusted, "--token: ")

	admin := trusted + " --token " + secret
	shop := trusted + " --token " + strings.TrimSpace(f.run("token create shop --role producer --tenant acme"+admin))
	f.run("token list"+admin, "shop producer acme")
	f.run("token whoami"+shop, "Tenant acme")
	f.run("job submit a --key k" + shop)
	f.run("job cancel --key k" + shop)
	f.stdin = "schedules:\n" + scheduleLine("a")
	f.run("schedule apply - --owner shop --prune"+shop, "create a (tenant acme)")
	f.run("schedule apply - --owner shop --prune"+shop, "deleted 0; 1 unchanged")
	f.run("schedule get a"+shop, "Tenant acme")
	f.stdin = `{"kind":"a"}` + "\n" + `{"kind":"a","tenant":"other"}`
	f.wantExit(output.ExitFailure, "job submit --file -"+shop, "line 2: tenant: ")
	f.wantExit(output.ExitFailure, "tenant list"+shop, "role producer")
	f.run("token revoke shop" + admin)
	f.wantExit(output.ExitFailure, "job list"+shop, "--token: ")
}

func TestNode_ThatIsNotRunningIsNamed(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f := &fixture{t: t}
	f.must(err)
	defer listener.Close()
	// The port of a connection's own end is taken, and nothing listens on it.
	conn, err := net.Dial("tcp", listener.Addr().String())
	f.must(err)
	defer conn.Close()
	f.server = conn.LocalAddr().String()
	f.wantExit(output.ExitFailure, "job submit a", "no node answers at "+f.server, "--server")
}

// This test sets variables, so it is not parallel.
func TestVariables_NarrowACommandButDoNotConfirmIt(t *testing.T) {
	f := newFixture(t)
	t.Setenv("NINESHARP_SHARDS", "many") // of another command
	t.Setenv("NINESHARP_ALL", "true")
	t.Setenv("NINESHARP_QUEUE", "images")
	t.Setenv("NINESHARP_JOB_TENANT", "acme") // as under ninesharp work
	t.Setenv("NINESHARP_JOB_KEY", "k")
	id := f.submit("a")
	if j := f.job(id); j.Queue != job.Default || j.Tenant != job.Default || j.Key == "k" {
		t.Errorf("got the queue %q, tenant %q and key %q", j.Queue, j.Tenant, j.Key)
	}
	f.wantExit(output.ExitUsage, "job purge", "--all")
	t.Setenv("NINESHARP_JOB_SUBMIT_QUEUE", "images")
	f.run("job submit a", "Taking --queue from NINESHARP_JOB_SUBMIT_QUEUE")
	t.Setenv("NINESHARP_JOB_PURGE_ALL", "true")
	f.run("job purge", "Taking --queue from NINESHARP_QUEUE", "Purged 1 job.")
	f.run("job cancel "+id, "is cancelled")
	t.Setenv("NINESHARP_DRY_RUN", "true")
	f.run("job purge --queue default", "Would purge 1 job.")
}
