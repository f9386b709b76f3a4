package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/manifest"
)

// batchBytes keeps a request well below the node's limit, and quick to send again.
const batchBytes = 4 << 20

// fileSender sends a file's items to /v1/<list>/batch, and says on which line the node found a fault.
type fileSender struct {
	*remote
	file, list string
}

// answered is an item with the node's answer to it.
type answered[T any] struct {
	manifest.Item
	reply[T]
	refusal error // of this item alone
}

// send yields an answer for each item, in order; a dry run of jobs has none but still yields. An error comes last.
func send[T any](ctx context.Context, s fileSender, items iter.Seq2[manifest.Item, error], dryRun bool) iter.Seq2[answered[T], error] {
	return func(yield func(answered[T], error) bool) {
		for batch, readErr := range inBatches(items) {
			answers, err := sendBatch[T](ctx, s, batch, dryRun)
			for _, answer := range answers {
				if !yield(answer, nil) {
					return
				}
			}
			if err == nil && readErr != nil { // a fault on an earlier line goes first
				err = fmt.Errorf("%s: %w", s.file, readErr)
			}
			if err != nil {
				yield(answered[T]{}, err)
				return
			}
		}
	}
}

// inBatches yields an error together with the items that came before it.
func inBatches(items iter.Seq2[manifest.Item, error]) iter.Seq2[[]manifest.Item, error] {
	return func(yield func([]manifest.Item, error) bool) {
		var batch []manifest.Item
		size := 0
		for item, err := range items {
			if err != nil {
				yield(batch, err)
				return
			}
			if batch, size = append(batch, item), size+len(item.JSON); len(batch) == job.MaxBatch || size >= batchBytes {
				if !yield(batch, nil) {
					return
				}
				batch, size = nil, 0
			}
		}
		yield(batch, nil)
	}
}

func sendBatch[T any](ctx context.Context, s fileSender, batch []manifest.Item, dryRun bool) ([]answered[T], error) {
	if len(batch) == 0 {
		return nil, nil
	}
	request := post("/v1/" + s.list + "/batch" + when(dryRun, "?dry_run=true"))
	request.Repeat, request.Body = true, fmt.Appendf(nil, `{%q:[`, s.list)
	for _, item := range batch {
		request.Body = append(append(request.Body, item.JSON...), ',')
	}
	request.Body = append(request.Body[:len(request.Body)-1], "]}"...)

	var lists map[string][]reply[T]
	if err := s.node.Do(ctx, request, &lists); err != nil {
		if i, p := takeIndex(err, s.list); p != nil && i < len(batch) {
			return nil, s.faultIn(batch[i], p)
		}
		return nil, err
	}
	replies := lists[s.list]
	if lists == nil && dryRun && s.list == "jobs" {
		replies = make([]reply[T], len(batch))
	}
	if len(replies) != len(batch) {
		return nil, fmt.Errorf("the node answered for %d %s of %d", len(replies), s.list, len(batch))
	}
	answers := make([]answered[T], len(batch))
	for i, reply := range replies {
		answers[i] = answered[T]{Item: batch[i], reply: reply}
		if p := refusalIn(reply.raw); p != nil {
			_, _ = takeIndex(p, s.list) // for the field alone
			answers[i].refusal = s.faultIn(batch[i], p)
		}
	}
	return answers, nil
}

func refusalIn(answer []byte) *job.Problem {
	var item struct{ Error *job.Problem }
	if bytes.HasPrefix(answer, []byte(`{"error":`)) {
		_ = json.Unmarshal(answer, &item) // it has been decoded once already
	}
	return item.Error
}

// takeIndex turns a problem's field "jobs[3].run_at" into "run_at". It returns nil unless the error names an item.
func takeIndex(err error, list string) (int, *job.Problem) {
	p, refused := errors.AsType[*job.Problem](err)
	if !refused {
		return 0, nil
	}
	var index uint16
	if _, err := fmt.Sscanf(p.Field, list+"[%d]", &index); err != nil {
		return 0, nil
	}
	_, p.Field, _ = strings.Cut(p.Field, ".")
	return int(index), p
}

// faultIn does not wrap the problem, or a flag with its field's name would be blamed.
func (s fileSender) faultIn(item manifest.Item, p *job.Problem) error {
	return fmt.Errorf("%s: line %d: %s", s.file, item.LineOf(p.Field), output.Escape(p.Error()))
}

// refusals counts the items that a node turned down one by one, and tells of the first few.
type refusals struct{ count int }

func (f *refusals) add(r *remote, err error) {
	const shown = 10
	if f.count++; f.count <= shown {
		r.progress.Clear()
		r.Notef("%v", err)
	} else if f.count == shown+1 && !r.json {
		r.Notef("There are more refusals; --json prints the answer for every item.")
	}
}
