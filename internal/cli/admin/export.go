package admin

import (
	"context"
	"fmt"
	"io"

	"github.com/ninesharp/ninesharp/internal/cli/flags"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/transfer"
)

type ExportCommand struct {
	remoteFlags
	File string `arg:"" help:"Where to write it, or - for standard output. A name that ends in .gz is compressed."`
}

func (*ExportCommand) Help() string {
	return `The file is replaced only once the new one is whole. It holds payloads, so only you can read it.
Jobs that change meanwhile are written as they were at some moment during the export.

Examples:

  ninesharp export backup.jsonl.gz
  ninesharp export - --server http://old:8900 | ninesharp import - --server http://new:8900`
}

func (c *ExportCommand) Run(ctx context.Context, r *remote) error {
	var counts transfer.Counts
	write := func(w io.Writer) (err error) {
		counts, err = transfer.Export(ctx, r.node, w, func(done, total int) { r.progress.Show("Exporting", done, total) })
		return err
	}
	switch {
	case c.File == "":
		return output.UsageErrorf("FILE is empty; give a file's name, or - for standard output")
	case c.File == "-" && output.IsTerminal(r.Stdout):
		return output.UsageErrorf("an export is not for a terminal; give a file's name, or a pipe")
	case c.File == "-":
		if err := write(r.Stdout); err != nil {
			return err
		}
		r.progress.Clear()
		r.Notef("Exported %s.", describeCounts(counts))
		return nil
	}
	if err := transfer.WriteFile(flags.ExpandHome(c.File), write); err != nil {
		return fmt.Errorf("%s was not written: %w", c.File, err)
	}
	return r.done(counts, "Exported %s to %s.", describeCounts(counts), c.File)
}

func describeCounts(c transfer.Counts) string {
	return fmt.Sprintf("%s, %s and %s", quantity(c.Jobs, "job"), quantity(c.Schedules, "schedule"), quantity(c.Records-c.Jobs-c.Schedules, "other record"))
}
