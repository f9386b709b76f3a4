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

func TestTheDemoRunsWithATokenThatNoOutputShows(t *testing.T) {
	t.Parallel()
	certs := testbed.NewCerts(t)
	s := launchServe(t, t.TempDir(), "NINESHARP_DEMO=true", "NINESHARP_ADMIN_TOKEN=hunter2\n", "NINESHARP_LOG_FORMAT=JSON", "NINESHARP_LOG_LEVEL=debug",
		"NINESHARP_TLS_CERT="+certs.ServerCert, "NINESHARP_TLS_KEY="+certs.ServerKey)
	testbed.Eventually(t, "the demo's counts", func() bool { return s.hasExited() || strings.Contains(s.output(), " succeeded, ") })
	s.wantOutput("https://127.0.0.1:", "with a token", "Bearer $NINESHARP_ADMIN_TOKEN", " succeeded, ")

	_, url, _ := strings.Cut(s.output(), "nats://")
	var said strings.Builder
	status := cli.Run(t.Context(), []string{"work", "--nats", "nats://hunter2x@" + strings.Fields(url)[0], "--", "true"}, &output.Console{Stdout: &said, Stderr: &said})
	if status != output.ExitFailure || !strings.Contains(said.String(), "wrong or revoked") {
		t.Errorf("a worker with the wrong token: got status %d and:\n%s", status, &said)
	}
	testbed.Eventually(t, "a line of JSON about that worker", func() bool {
		for line := range strings.Lines(s.output()) {
			if json.Valid([]byte(line)) && strings.Contains(line, "authentication error") {
				return true
			}
		}
		return false
	})
	s.pressCtrlC()
	s.wantExit(output.ExitOK)
	if all := s.output() + said.String(); strings.Contains(all, "hunter2") {
		t.Errorf("a token is in:\n%s", all)
	}
}
