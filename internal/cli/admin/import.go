package admin

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/ninesharp/ninesharp/internal/cli/flags"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/transfer"
)

type ImportCommand struct {
	remoteFlags
	File  string `arg:"" help:"An export, or - for standard input."`
	Check bool   `xor:"mode" help:"Only check that the file is whole."`
	Again bool   `scoped:"" xor:"mode" help:"Also bring back what an earlier import of this file stored, and is gone since."`
}

func (*ImportCommand) Help() string {
	return `A file is checked to its end before anything is changed; a pipe is imported as it comes.
Nothing is overwritten: a record that conflicts with what is there is named and left out.
After an interruption, run the same command again.

Examples:

  ninesharp import backup.jsonl.gz
  ninesharp import --check backup.jsonl.gz`
}

func (c *ImportCommand) Run(ctx context.Context, r *remote) error {
	in, name := r.Stdin, "standard input"
	if c.File != "-" {
		file, err := os.Open(flags.ExpandHome(c.File))
		if err != nil {
			return err
		}
		defer file.Close()
		in, name = file, c.File
	} else if output.IsTerminal(in) {
		return output.UsageErrorf("standard input is a terminal; give a file's name, or a pipe")
	}
	stage := "Checking"
	importer := transfer.Importer{
		Node: r.node, Again: c.Again,
		Progress: func(done, total int) { r.progress.Show(stage, done, total) },
		Conflict: func(line int, detail string) {
			r.progress.Clear()
			r.Notef("line %d: %s", line, detail)
		},
	}
	if rewind := rewinderOf(in); c.Check || rewind != nil {
		counts, err := importer.Check(ctx, in)
		if err == nil && c.Check {
			return r.done(counts, "%s is whole: %s.", name, describeCounts(counts))
		}
		if err == nil {
			err = rewind()
		}
		if err != nil {
			return fmt.Errorf("%s: %w\nNothing was imported", name, err)
		}
	}
	stage = "Importing"
	result, err := importer.Import(ctx, in)
	if err != nil {
		return fmt.Errorf("%s: %w\nThe import stopped after %s, and is safe to run again", name, err, quantity(result.Records, "record"))
	}
	return reportImport(r, result)
}

// rewinderOf returns how to come back to where a file now is, or nil if it can be read only once.
func rewinderOf(in io.Reader) func() error {
	file, ok := in.(*os.File)
	if !ok {
		return nil
	}
	info, statErr := file.Stat()
	start, err := file.Seek(0, io.SeekCurrent)
	if statErr != nil || err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		return nil
	}
	return func() error {
		_, err := file.Seek(start, io.SeekStart)
		return err
	}
}

func reportImport(r *remote, result transfer.Result) error {
	text := "Imported " + describeCounts(result.Counts) + "."
	if result.Imported < result.Records {
		text = fmt.Sprintf("Imported %d of %s.", result.Imported, quantity(result.Records, "record"))
	}
	if result.Present > 0 {
		text += fmt.Sprintf(" Already here: %d.", result.Present)
	}
	if result.Earlier > 0 {
		text += fmt.Sprintf(" Imported by an earlier run: %d; --again brings back any of those that are gone since.", result.Earlier)
	}
	if err := r.done(result, "%s", text); err != nil || result.Conflicts == 0 {
		return err
	}
	return fmt.Errorf("%s left out for conflicting with what is here, which is unchanged", quantity(result.Conflicts, "record"))
}
