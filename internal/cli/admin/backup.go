package admin

import (
	"context"
	"fmt"
	"io"

	"github.com/ninesharp/ninesharp/internal/cli/flags"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/transfer"
)

// ExportCommand is ninesharp export.
type ExportCommand struct {
	nodeFlags
	File string `arg:"" help:"Where to write it, or - for standard output. A name that ends in .gz is compressed."`
}

// Help is the long text of --help.
func (*ExportCommand) Help() string {
	return `The file is replaced only once the new one is whole. It holds payloads, so only you can read it.
Jobs that change meanwhile are written as they were at some moment during the export.

Examples:

  ninesharp export backup.jsonl.gz
  ninesharp export - --server http://old:8900 | ninesharp import - --server http://new:8900`
}

// Run writes the export.
func (c *ExportCommand) Run(ctx context.Context, s *session) error {
	var counts transfer.Counts
	write := func(w io.Writer) (err error) {
		counts, err = transfer.Export(ctx, s.client, w, func(done, total int) { s.progress.Show("Exporting", done, total) })
		return err
	}
	switch {
	case c.File == "":
		return output.UsageErrorf("FILE is empty; give a file's name, or - for standard output")
	case c.File == "-" && output.IsTerminal(s.Stdout):
		return output.UsageErrorf("an export is not for a terminal; give a file's name, or a pipe")
	case c.File == "-":
		if err := write(s.Stdout); err != nil {
			return err
		}
		s.progress.Clear()
		s.Notef("Exported %s.", describeCounts(counts))
		return nil
	}
	if err := transfer.WriteFile(flags.ExpandHome(c.File), write); err != nil {
		return fmt.Errorf("%s was not written: %w", c.File, err)
	}
	return s.printResult(counts, "Exported %s to %s.", describeCounts(counts), c.File)
}

func describeCounts(c transfer.Counts) string {
	others := c.Records - c.Jobs - c.Schedules
	return fmt.Sprintf("%s, %s and %s", output.Count(c.Jobs, "job"), output.Count(c.Schedules, "schedule"), output.Count(others, "other record"))
}

// ImportCommand is ninesharp import.
type ImportCommand struct {
	nodeFlags
	File  string `arg:"" help:"An export, or - for standard input."`
	Check bool   `xor:"mode" help:"Only check that the file is whole."`
	Again bool   `scoped:"" xor:"mode" help:"Also bring back what an earlier import of this file stored, and is gone since."`
}

// Help is the long text of --help.
func (*ImportCommand) Help() string {
	return `A file is checked to its end before anything is changed; a pipe is imported as it comes.
Nothing is overwritten: a record that conflicts with what is there is named and left out.
After an interruption, run the same command again.

Examples:

  ninesharp import backup.jsonl.gz
  ninesharp import --check backup.jsonl.gz`
}

// Run checks the file, if it can be read twice, and then imports it.
func (c *ImportCommand) Run(ctx context.Context, s *session) error {
	if c.File == "-" && output.IsTerminal(s.Stdin) {
		return output.UsageErrorf("standard input is a terminal; give a file's name, or a pipe")
	}
	file, err := openInput(c.File, s.Stdin)
	if err != nil {
		return err
	}
	defer file.Close()

	toCheck, toImport := file.Reader, file.Reader
	read := file.rereader()
	if read != nil {
		toCheck, toImport = read(), read()
	}
	if c.Check || read != nil {
		counts, err := c.importer(s, "Checking").Check(ctx, toCheck)
		if err != nil {
			return fmt.Errorf("%s: %w\nNothing was imported", file.name, err)
		}
		if c.Check {
			return s.printResult(counts, "%s is whole: %s.", file.name, describeCounts(counts))
		}
	}
	result, err := c.importer(s, "Importing").Import(ctx, toImport)
	if err != nil {
		return fmt.Errorf("%s: %w\nThe import stopped after %s, and is safe to run again", file.name, err, output.Count(result.Records, "record"))
	}
	return reportImport(s, result)
}

func (c *ImportCommand) importer(s *session, stage string) transfer.Importer {
	return transfer.Importer{
		Node:     s.client,
		Again:    c.Again,
		Progress: func(done, total int) { s.progress.Show(stage, done, total) },
		Conflict: func(line int, detail string) {
			s.progress.Clear()
			s.Notef("line %d: %s", line, detail)
		},
	}
}

func reportImport(s *session, result transfer.Result) error {
	text := "Imported " + describeCounts(result.Counts) + "."
	if result.Imported < result.Records {
		text = fmt.Sprintf("Imported %d of %s.", result.Imported, output.Count(result.Records, "record"))
	}
	if result.Present > 0 {
		text += fmt.Sprintf(" Already here: %d.", result.Present)
	}
	if result.Earlier > 0 {
		text += fmt.Sprintf(" Imported by an earlier run: %d; --again brings back any of those that are gone since.", result.Earlier)
	}
	if err := s.printResult(result, "%s", text); err != nil {
		return err
	}
	if result.Conflicts == 0 {
		return nil
	}
	return fmt.Errorf("%s left out for conflicting with what is here, which is unchanged", output.Count(result.Conflicts, "record"))
}
