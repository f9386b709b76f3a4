package flags

import (
	"log/slog"
	"strings"

	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/node"
)

// NATS say how serve and work prove themselves to the server given by --nats.
type NATS struct {
	NATSCreds string `name:"nats-creds" placeholder:"FILE" help:"A credentials file for the server given by --nats."`
	NATSCA    string `name:"nats-ca" placeholder:"FILE" help:"Use TLS, and check that server's certificate against these authorities."`
	NATSCert  string `name:"nats-cert" placeholder:"FILE" help:"A client certificate to show that server."`
	NATSKey   string `name:"nats-key" placeholder:"FILE" help:"That certificate's key."`
}

func (f NATS) Server(url string) node.NATSServer {
	return node.NATSServer{URL: strings.TrimSpace(url), Creds: ExpandHome(f.NATSCreds), TLS: TLSFiles(f.NATSCA, f.NATSCert, f.NATSKey)}
}

// Log shape the log of a command that runs until it is stopped.
type Log struct {
	LogFormat string `default:"text" placeholder:"text|json" help:"The form of the log, on standard error. Default: ${default}"`
	LogLevel  string `default:"info" placeholder:"LEVEL" help:"The least that is logged: debug, info, warn or error. Default: ${default}"`
}

func (f Log) Logger(out *output.Console) (*slog.Logger, error) {
	var level slog.Level
	name := strings.Replace(strings.ToLower(strings.TrimSpace(f.LogLevel)), "warning", "warn", 1)
	if level.UnmarshalText([]byte(name)) != nil {
		return nil, output.UsageErrorf("--log-level: expected debug, info, warn or error, got %q", f.LogLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	switch strings.ToLower(strings.TrimSpace(f.LogFormat)) {
	case "text":
		return slog.New(slog.NewTextHandler(out.Stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(out.Stderr, options)), nil
	}
	return nil, output.UsageErrorf("--log-format: expected text or json, got %q", f.LogFormat)
}
