package flags

import (
	"log/slog"
	"strings"

	"github.com/ninesharp/ninesharp/internal/cli/output"
)

// Log has the flags for the log of a command that runs until it is stopped.
type Log struct {
	LogFormat string `default:"text" placeholder:"text|json" help:"The form of the log, on standard error. Default: ${default}"`
	LogLevel  string `default:"info" placeholder:"LEVEL" help:"The least that is logged: debug, info, warn or error. Default: ${default}"`
}

// Logger returns a logger to standard error, or a usage error.
func (f Log) Logger(out *output.Console) (*slog.Logger, error) {
	var level slog.Level
	name := strings.Replace(strings.ToLower(strings.TrimSpace(f.LogLevel)), "warning", "warn", 1)
	if err := level.UnmarshalText([]byte(name)); err != nil {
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
