package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
)

func TestExitStatusTellsMisuseFromFailure(t *testing.T) {
	t.Parallel()
	const serve = "serve --listen 127.0.0.1:0 --nats-listen 127.0.0.1:0 "
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"version", exitOK, "ninesharp "},
		{"--version", exitOK, "ninesharp "},
		{"--help", exitOK, "ninesharp serve --demo"},
		{"help serve", exitOK, "$NINESHARP_NATS_LISTEN"},
		{"", exitUsage, "Usage:"},
		{"srve", exitUsage, `did you mean "serve"`},
		{serve + "--dmo", exitUsage, `"--demo"`},
		{serve + "--fsync never", exitUsage, "always or everysec"},
		{serve + "--data=", exitUsage, "--data"},
		{serve + "--shards many", exitUsage, "--shards"},
		{serve + "--shards 33", exitUsage, "1 to 32"},
		{serve + "--namespace a.b", exitUsage, "letters, digits"},
		{serve + "--nats-creds file", exitUsage, "given by --nats"},
		{serve + "--listen :0", exitUsage, "--admin-token"},
		{serve + "--nats-listen :0", exitUsage, "--insecure"},
		{serve + "--admin-token \u201ctoken\u201d", exitUsage, "ASCII"},
		{serve + "--tls-cert file", exitUsage, "--tls-key"},
		{serve + "--log-format xml", exitUsage, "text or json"},
		{serve + "--log-level loud", exitUsage, "warn or error"},
		{serve + "--redis 127.0.0.1:0", exitUsage, "redis://HOST:6379"},
		{serve + "--data root_test.go", exitFailure, `data directory "root_test.go"`},
	} {
		var output strings.Builder
		status := run(t.Context(), strings.Fields(c.args), &console{stdout: &output, stderr: &output})
		if status != c.status || !strings.Contains(output.String(), c.says) {
			t.Errorf("ninesharp %s: got status %d, want %d and %q in:\n%s", c.args, status, c.status, c.says, &output)
		}
	}
}

func TestDurationFlagsReadWhatTheAPIReads(t *testing.T) {
	t.Parallel()
	var flags struct{ Wait duration }
	parser := kong.Must(&flags)
	if _, err := parser.Parse([]string{"--wait", "2 days"}); err != nil || time.Duration(flags.Wait) != 48*time.Hour {
		t.Errorf("2 days: got %v, %v", flags.Wait, err)
	}
	if _, err := parser.Parse([]string{"--wait", "30"}); err == nil {
		t.Error("a number with no unit was accepted")
	}
}
