package cli

import (
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/internal/cli/output"
)

func TestExitStatus_TellsUsageErrorsFromFailures(t *testing.T) {
	t.Parallel()
	const serve = "serve --listen 127.0.0.1:0 --nats-listen 127.0.0.1:0 "
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"version", output.ExitOK, "ninesharp "},
		{"--version", output.ExitOK, "ninesharp "},
		{"--help", output.ExitOK, "ninesharp serve --demo"},
		{"help serve", output.ExitOK, "$NINESHARP_NATS_LISTEN"},
		{"", output.ExitUsage, "Usage:"},
		{"srve", output.ExitUsage, `did you mean "serve"`},
		{serve + "--dmo", output.ExitUsage, `"--demo"`},
		{serve + "--fsync never", output.ExitUsage, "always or everysec"},
		{serve + "--data=", output.ExitUsage, "--data"},
		{serve + "--shards many", output.ExitUsage, "--shards"},
		{serve + "--shards 33", output.ExitUsage, "1 to 32"},
		{serve + "--namespace a.b", output.ExitUsage, "letters, digits"},
		{serve + "--nats-creds file", output.ExitUsage, "given by --nats"},
		{serve + "--listen :0", output.ExitUsage, "--admin-token"},
		{serve + "--nats-listen :0", output.ExitUsage, "--insecure"},
		{serve + "--admin-token \u201ctoken\u201d", output.ExitUsage, "ASCII"},
		{serve + "--tls-cert file", output.ExitUsage, "--tls-key"},
		{serve + "--log-format xml", output.ExitUsage, "text or json"},
		{serve + "--log-level loud", output.ExitUsage, "warn or error"},
		{serve + "--redis 127.0.0.1:0", output.ExitUsage, "redis://HOST:6379"},
		{serve + "--data root_test.go", output.ExitFailure, `data directory "root_test.go"`},
	} {
		var printed strings.Builder
		status := Run(t.Context(), strings.Fields(c.args), &output.Console{Stdout: &printed, Stderr: &printed})
		if status != c.status || !strings.Contains(printed.String(), c.says) {
			t.Errorf("ninesharp %s: got status %d, want %d and %q in:\n%s", c.args, status, c.status, c.says, &printed)
		}
	}
}
