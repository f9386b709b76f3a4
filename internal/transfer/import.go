package transfer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

// A node recognises a repeated import by its batches, so these limits must not change.
const (
	batchRecords = 500
	batchBytes   = 2 << 20
)

// Result says what became of a file's records, as far as it was read. See client.ImportResult.
type Result struct {
	Counts
	Imported  int `json:"imported"`
	Present   int `json:"present"`
	Earlier   int `json:"earlier"`
	Conflicts int `json:"conflicts"`
}

// Importer sends files to a node. Every field but Again must be set.
type Importer struct {
	Node *client.Client
	// Again is as in client.ImportBatch.
	Again    bool
	Progress Progress
	// Conflict is called for each record that is left out.
	Conflict func(line int, detail string)
}

// Check reads a whole file and changes nothing. It needs the node only for lines that have no checksum.
func (im Importer) Check(ctx context.Context, file io.Reader) (Counts, error) {
	result, err := im.run(ctx, file, true)
	return result.Counts, err
}

// Import stores a file's records as it reads them.
func (im Importer) Import(ctx context.Context, file io.Reader) (Result, error) {
	return im.run(ctx, file, false)
}

func (im Importer) run(ctx context.Context, file io.Reader, checkOnly bool) (result Result, err error) {
	r, err := newReader(file)
	if err != nil {
		return result, err
	}
	totalJobs := int(r.header.value.Get("jobs").Int())
	for {
		b, err := im.readBatch(r, checkOnly)
		if err != nil {
			return result, err
		}
		if !checkOnly || len(b.Records) > 0 {
			answer, err := im.Node.Import(ctx, b.ImportBatch)
			if err != nil {
				return result, b.addLine(err, r.header.number)
			}
			im.addAnswer(&result, answer, b)
		}
		result.Counts = r.counts
		im.Progress(r.counts.Jobs, totalJobs)
		if b.End {
			return result, nil
		}
		if err := ctx.Err(); err != nil {
			return result, err
		}
	}
}

// batch is one request's records, and the line of each.
type batch struct {
	client.ImportBatch
	lines []int
}

// readBatch leaves out of a check the records that their checksum has already proved.
func (im Importer) readBatch(r *reader, checkOnly bool) (batch, error) {
	b := batch{ImportBatch: client.ImportBatch{Header: json.RawMessage(r.header.value.Raw), Again: im.Again, Check: checkOnly}}
	size := 0
	for count := 0; count < batchRecords && size < batchBytes; count++ {
		l, err := r.next()
		if errors.Is(err, io.EOF) {
			b.End = true
			break
		}
		if err != nil {
			return b, err
		}
		size += len(l.record)
		if checkOnly && l.crc.Exists() {
			continue
		}
		b.Records = append(b.Records, l.record)
		b.lines = append(b.lines, l.number)
	}
	return b, nil
}

func (b batch) has(index int) bool { return 0 <= index && index < len(b.lines) }

// addLine names the line of the record, or of the header, that the node refused.
func (b batch) addLine(err error, headerLine int) error {
	problem, ok := errors.AsType[*job.Problem](err)
	if !ok {
		return err
	}
	record, field, _ := strings.Cut(problem.Field, ".")
	line := headerLine
	if record != "header" {
		var index int
		if _, scanErr := fmt.Sscanf(record, "records[%d]", &index); scanErr != nil || !b.has(index) {
			return err
		}
		line = b.lines[index]
	}
	return fmt.Errorf("line %d is not valid: %s", line, problem.Code.Problem(field, "%s", problem.Detail).Error())
}

func (im Importer) addAnswer(result *Result, answer client.ImportResult, b batch) {
	result.Imported += answer.Imported
	result.Present += answer.Present
	result.Earlier += answer.Earlier
	result.Conflicts += len(answer.Conflicts)
	for _, conflict := range answer.Conflicts {
		if b.has(conflict.Index) {
			im.Conflict(b.lines[conflict.Index], conflict.Detail)
		}
	}
}
