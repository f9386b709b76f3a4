package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
)

// batchBytes keeps a request well below the node's limit, and quick to send again.
const batchBytes = 4 << 20

// itemError is embedded in the answer for one item of a batch.
type itemError struct {
	Error *job.Problem `json:"error"`
}

func (e itemError) problem() *job.Problem { return e.Error }

// batcher sends items, which it knows by their index, to /v1/<list>/batch.
// It calls accept or refuse once for each.
type batcher[A interface{ problem() *job.Problem }] struct {
	client *Client
	list   string
	keyed  bool // each request needs a key to be safe to repeat
	encode func(i int) ([]byte, error)
	accept func(i int, answer *A)
	refuse func(i int, err error)

	settled []bool
}

// item is one on its way.
type item struct {
	index int
	body  []byte
}

// sendAll sends count items in order. If a whole batch fails, it refuses all that are left with that error.
func (b batcher[A]) sendAll(ctx context.Context, count int) error {
	b.settled = make([]bool, count)
	for next := 0; next < count; {
		batch := make([]item, 0, min(count-next, job.MaxBatch))
		for size := 0; next < count && len(batch) < job.MaxBatch && size < batchBytes; next++ {
			body, err := b.encode(next)
			if err != nil {
				b.fail(next, err)
				continue
			}
			batch = append(batch, item{next, body})
			size += len(body)
		}
		if err := b.send(ctx, batch); err != nil {
			for i, settled := range b.settled {
				if !settled {
					b.fail(i, err)
				}
			}
			return err
		}
	}
	return nil
}

func (b batcher[A]) fail(i int, err error) {
	b.settled[i] = true
	b.refuse(i, err)
}

func (b batcher[A]) send(ctx context.Context, batch []item) error {
	if len(batch) == 0 {
		return nil
	}
	request := call{method: http.MethodPost, path: "/v1/" + b.list + "/batch", body: b.body(batch)}
	if b.keyed {
		request.key = newKey()
	}
	// A reply has one of the two lists. Decoding into room that is there spares copying large answers.
	answers := make([]A, 0, len(batch))
	err := b.client.do(ctx, request, &struct {
		Jobs      *[]A `json:"jobs"`
		Schedules *[]A `json:"schedules"`
	}{&answers, &answers})
	if p, ok := errors.AsType[*job.Problem](err); ok && (p.Code == job.ErrInvalid || p.Code == job.ErrTooLarge) {
		return b.sendAround(ctx, batch, p)
	}
	if err != nil {
		return err
	}
	if len(answers) != len(batch) {
		return fmt.Errorf("the node answered for %d %s of %d", len(answers), b.list, len(batch))
	}
	for i, it := range batch {
		if p := answers[i].problem(); p != nil {
			b.takeIndex(p)
			b.fail(it.index, p)
			continue
		}
		b.settled[it.index] = true
		b.accept(it.index, &answers[i])
	}
	return nil
}

// sendAround goes on after a batch was refused, with nothing stored, for one item or for its
// size. Sending the rest in halves keeps many bad items from costing a full batch each.
func (b batcher[A]) sendAround(ctx context.Context, batch []item, p *job.Problem) error {
	if i, named := b.takeIndex(p); named && i < len(batch) || len(batch) == 1 {
		i = min(i, len(batch)-1)
		b.fail(batch[i].index, p)
		batch = slices.Delete(batch, i, i+1)
	}
	if err := b.send(ctx, batch[:len(batch)/2]); err != nil {
		return err
	}
	return b.send(ctx, batch[len(batch)/2:])
}

// takeIndex turns the field "jobs[3].run_at" into "run_at", since the caller never saw the batch.
func (b batcher[A]) takeIndex(p *job.Problem) (index int, named bool) {
	var i uint16
	if _, err := fmt.Sscanf(p.Field, b.list+"[%d]", &i); err != nil {
		return 0, false
	}
	_, p.Field, _ = strings.Cut(p.Field, ".")
	return int(i), true
}

func (b batcher[A]) body(batch []item) []byte {
	size := len(`{"":[]}`) + len(b.list)
	for _, it := range batch {
		size += len(it.body) + 1
	}
	body := fmt.Appendf(make([]byte, 0, size), `{%q:[`, b.list)
	for _, it := range batch {
		body = append(append(body, it.body...), ',')
	}
	return append(body[:len(body)-1], "]}"...)
}
