package cli

import (
	"io"
	"log/slog"
)

// console is a command's standard streams.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

func (c *console) logger() *slog.Logger { return slog.New(slog.NewTextHandler(c.stderr, nil)) }
