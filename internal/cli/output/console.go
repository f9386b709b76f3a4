// Package output writes to the terminal: lines, tables, progress bars and errors.
// It escapes whatever in users' text a terminal would obey.
package output

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/ninesharp/ninesharp/internal/plainjson"
)

// Console is a command's standard streams.
type Console struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Printf prints one line of a command's answer. It is escaped, so it may hold users' text.
func (c *Console) Printf(format string, args ...any) error {
	_, err := fmt.Fprintln(c.Stdout, Escape(fmt.Sprintf(format, args...)))
	return err
}

// Notef is Printf to standard error, for a remark that should stay out of a pipe.
func (c *Console) Notef(format string, args ...any) {
	fmt.Fprintln(c.Stderr, Escape(fmt.Sprintf(format, args...)))
}

// PrintJSON prints a value on one line.
func (c *Console) PrintJSON(v any) error {
	data, err := plainjson.Marshal(v)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(c.Stdout, EscapeJSON(data))
	return err
}

// IsTerminal reports whether a reader or a writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
