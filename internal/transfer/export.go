// Package transfer writes and reads export files, and carries their records from and to a node.
// docs/backup.md describes the format. Only the node interprets a record.
package transfer

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/api/client"
)

// version is the newest form of file that this package reads.
const version = 1

// The names of the first and last lines, and of a line's checksum.
const (
	headerName = "ninesharp_export"
	endName    = "end"
	crcName    = "crc"
)

// Counts are of the records in an export.
type Counts struct {
	Jobs      int `json:"jobs"`
	Schedules int `json:"schedules"`
	Records   int `json:"records"` // jobs and schedules included
}

func (c *Counts) add(record []byte) {
	c.Records++
	if bytes.HasPrefix(record, []byte(`{"job":`)) {
		c.Jobs++
	} else if bytes.HasPrefix(record, []byte(`{"schedule":`)) {
		c.Schedules++
	}
}

// Progress is told how many jobs are done, of about how many.
type Progress func(done, total int)

// Export writes all that a node's store keeps. If it fails, what it wrote lacks the last line, so an import refuses it.
func Export(ctx context.Context, node *client.Client, w io.Writer, progress Progress) (counts Counts, err error) {
	out := bufio.NewWriterSize(w, 64<<10) // keeps its first error for Flush
	cursor := ""
	for {
		page, err := node.Export(ctx, cursor)
		if err != nil {
			return counts, err
		}
		if got := gjson.GetBytes(page.Header, "version").Int(); got != version {
			return counts, fmt.Errorf("the node exports version %d, and this program writes version %d; use the node's own release", got, version)
		}
		if cursor == "" {
			writeLine(out, fmt.Appendf(nil, `{%q:%s}`, headerName, []byte(page.Header)))
		}
		for _, record := range page.Records {
			counts.add(record)
			writeLine(out, record)
		}
		if err := out.Flush(); err != nil {
			return counts, err
		}
		progress(counts.Jobs, int(gjson.GetBytes(page.Header, "jobs").Int()))
		if page.Next == "" {
			break
		}
		cursor = page.Next
	}
	writeLine(out, fmt.Appendf(nil, `{%q:{"records":%d}}`, endName, counts.Records))
	return counts, out.Flush()
}

// writeLine writes a compact object, with its checksum as a last field.
func writeLine(w io.Writer, record []byte) {
	fmt.Fprintf(w, "%s,%q:%q}\n", record[:len(record)-1], crcName, checksum(record))
}

func checksum(record []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(record)) }
