package cli

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/ninesharp/ninesharp/internal/plainjson"
)

// console is a command's standard streams.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

// say prints one line of a command's answer. Nothing in it can act on a terminal.
func (c *console) say(format string, args ...any) error {
	_, err := fmt.Fprintln(c.stdout, safe(fmt.Sprintf(format, args...)))
	return err
}

// note is say for a remark, which stays out of a pipe.
func (c *console) note(format string, args ...any) {
	fmt.Fprintln(c.stderr, safe(fmt.Sprintf(format, args...)))
}

// printJSON prints a value on one line.
func (c *console) printJSON(v any) error {
	data, err := plainjson.Marshal(v)
	if err == nil {
		_, err = fmt.Fprintln(c.stdout, safeJSON(data))
	}
	return err
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
