//go:build unix

package serve_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/internal/cli"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestAdminToken_ServesTheDemoAndIsNeverPrinted(t *testing.T) {
	t.Parallel()
	certs := testbed.NewCerts(t)
	f := launch(t, t.TempDir(), "NINESHARP_DEMO=true", "NINESHARP_ADMIN_TOKEN=hunter2\n", "NINESHARP_LOG_FORMAT=JSON", "NINESHARP_LOG_LEVEL=debug",
		"NINESHARP_TLS_CERT="+certs.ServerCert, "NINESHARP_TLS_KEY="+certs.ServerKey)
	testbed.Eventually(t, "the demo's counts", func() bool { return f.hasExited() || strings.Contains(f.output(), " succeeded, ") })
	f.wantOutput("https://127.0.0.1:", "with a token", "Bearer $NINESHARP_ADMIN_TOKEN", " succeeded, ")

	_, url, _ := strings.Cut(f.output(), "nats://")
	var said strings.Builder
	status := cli.Run(t.Context(), []string{"work", "--nats", "nats://hunter2x@" + strings.Fields(url)[0], "--", "true"}, &output.Console{Stdout: &said, Stderr: &said})
	if status != output.ExitFailure || !strings.Contains(said.String(), "wrong or revoked") {
		t.Errorf("a worker with the wrong token: got status %d and:\n%s", status, &said)
	}
	testbed.Eventually(t, "a line of JSON about that worker", func() bool {
		for line := range strings.Lines(f.output()) {
			if json.Valid([]byte(line)) && strings.Contains(line, "authentication error") {
				return true
			}
		}
		return false
	})
	f.pressCtrlC()
	f.wantExit(output.ExitOK)
	if all := f.output() + said.String(); strings.Contains(all, "hunter2") {
		t.Errorf("a token is in:\n%s", all)
	}
}

func TestBanner_ShowsGivenServersWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	redisURL, natsURL := testbed.Miniredis(t), testbed.NATS(t)
	f := newFixture(t, t.TempDir(), "NINESHARP_SHARDS=", natsByVariables,
		"NINESHARP_REDIS="+redisURL+"?client_name=hunter2",
		"NINESHARP_NATS="+strings.Replace(natsURL, "//", "//hunter2@", 1))
	f.wantOutput(redisURL, natsURL)
	if strings.Contains(f.output(), "hunter2") {
		t.Errorf("a secret is in:\n%s", f.output())
	}
}
