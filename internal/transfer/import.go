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

// A node knows a repeated import by its batches, so a file must always be cut in the same places.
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
	// Conflict hears of each record that is left out.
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

func (im Importer) run(ctx context.Context, file io.Reader, check bool) (result Result, err error) {
	r, err := newReader(file)
	if err != nil {
		return result, err
	}
	for end := false; !end; {
		batch := client.ImportBatch{Header: json.RawMessage(r.header.value.Raw), Again: im.Again, Check: check}
		var numbers []int
		for read, bytes := 0, 0; read < batchRecords && bytes < batchBytes; read++ {
			l, err := r.next()
			if end = errors.Is(err, io.EOF); end {
				break
			} else if err != nil {
				return result, err
			}
			if bytes += len(l.record); !check || !l.crc.Exists() {
				batch.Records, numbers = append(batch.Records, l.record), append(numbers, l.number)
			}
		}
		if batch.End = end; !check || len(numbers) > 0 {
			answer, err := im.Node.Import(ctx, batch)
			if err != nil {
				return result, blame(err, r.header.number, numbers)
			}
			im.tally(&result, answer, numbers)
		}
		if result.Counts = r.counts; !end && ctx.Err() != nil {
			return result, ctx.Err()
		}
		im.Progress(r.counts.Jobs, int(r.header.value.Get("jobs").Int()))
	}
	return result, nil
}

func (im Importer) tally(result *Result, answer client.ImportResult, numbers []int) {
	result.Imported += answer.Imported
	result.Present += answer.Present
	result.Earlier += answer.Earlier
	result.Conflicts += len(answer.Conflicts)
	for _, conflict := range answer.Conflicts {
		if 0 <= conflict.Index && conflict.Index < len(numbers) {
			im.Conflict(numbers[conflict.Index], conflict.Detail)
		}
	}
}

// blame names the line of a record that the node refused.
func blame(err error, header int, numbers []int) error {
	p, refused := errors.AsType[*job.Problem](err)
	if !refused {
		return err
	}
	place, field, _ := strings.Cut(p.Field, ".")
	number, index := header, 0
	if _, scanErr := fmt.Sscanf(place, "records[%d]", &index); scanErr == nil && 0 <= index && index < len(numbers) {
		number = numbers[index]
	} else if place != "header" {
		return err
	}
	return fmt.Errorf("line %d is not valid: %s", number, p.Code.Problem(field, "%s", p.Detail).Error())
}
