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

// Submit stores a job. Of a new job the answer holds ID, State and RunAt; Get has the rest.
// If the spec's key had made a job before, the answer is that whole job with Duplicate set.
// A spec with no key gets a random one.
func (c *Client) Submit(ctx context.Context, spec job.Spec) (job.Job, error) {
	body, err := spec.MarshalJSON()
	if err != nil {
		return job.Job{}, err
	}
	request := call{method: http.MethodPost, path: "/v1/jobs", body: body}
	if spec.Key == "" {
		request.key = newKey()
	}
	j, err := fetch[job.Job](ctx, c, request)
	j.Duplicate = j.Duplicate && spec.Key != "" // a repeat of ours is no news to the caller
	return j, err
}

// Result is what became of one spec: a job as Submit answers it, or an error.
type Result struct {
	Job job.Job
	Err error
}

// SubmitMany stores any number of jobs, in batches and in order, and returns a Result for
// each. A spec that is refused fails alone. If a whole batch fails, SubmitMany stops and
// returns that error, which is then also the Err of every spec that has no answer.
func (c *Client) SubmitMany(ctx context.Context, specs []job.Spec) ([]Result, error) {
	results := make([]Result, len(specs))
	for next := 0; next < len(specs); {
		batch := make([]item, 0, min(len(specs)-next, job.MaxBatch))
		for size := 0; next < len(specs) && len(batch) < job.MaxBatch && size < batchBytes; next++ {
			body, err := specs[next].MarshalJSON()
			if err != nil {
				results[next].Err = err
				continue
			}
			batch = append(batch, item{body: body, keyed: specs[next].Key != "", result: &results[next]})
			size += len(body)
		}
		if err := c.submitBatch(ctx, batch); err != nil {
			for i := range results {
				if r := &results[i]; r.Job.ID == 0 && r.Err == nil {
					r.Err = err
				}
			}
			return results, err
		}
	}
	return results, nil
}

// item is a spec on its way.
type item struct {
	body   []byte
	keyed  bool
	result *Result
}

func (c *Client) submitBatch(ctx context.Context, batch []item) error {
	if len(batch) == 0 {
		return nil
	}
	reply := struct {
		Jobs []answer `json:"jobs"`
	}{make([]answer, 0, len(batch))}
	err := c.do(ctx, call{method: http.MethodPost, path: "/v1/jobs/batch", body: batchBody(batch), key: newKey()}, &reply)
	if p, ok := errors.AsType[*job.Problem](err); ok && (p.Code == job.ErrInvalid || p.Code == job.ErrTooLarge) {
		return c.submitAround(ctx, batch, p)
	}
	if err != nil {
		return err
	}
	if len(reply.Jobs) != len(batch) {
		return fmt.Errorf("the node answered for %d jobs of %d", len(reply.Jobs), len(batch))
	}
	for i, it := range batch {
		if a := &reply.Jobs[i]; a.Error != nil {
			takeIndex(a.Error)
			it.result.Err = a.Error
		} else {
			a.Duplicate = a.Duplicate && it.keyed
			it.result.Job = a.Job
		}
	}
	return nil
}

type answer struct {
	job.Job
	Error *job.Problem `json:"error"`
}

// submitAround goes on after a batch was refused, with nothing stored, for one item or for its
// size. Sending the rest in halves keeps many bad items from costing a full batch each.
func (c *Client) submitAround(ctx context.Context, batch []item, p *job.Problem) error {
	if i, named := takeIndex(p); named && i < len(batch) || len(batch) == 1 {
		i = min(i, len(batch)-1)
		batch[i].result.Err = p
		batch = slices.Delete(batch, i, i+1)
	}
	if err := c.submitBatch(ctx, batch[:len(batch)/2]); err != nil {
		return err
	}
	return c.submitBatch(ctx, batch[len(batch)/2:])
}

// takeIndex turns the field "jobs[3].run_at" into "run_at", since the caller never saw the batch.
func takeIndex(p *job.Problem) (index int, named bool) {
	var i uint16
	if _, err := fmt.Sscanf(p.Field, "jobs[%d]", &i); err != nil {
		return 0, false
	}
	_, p.Field, _ = strings.Cut(p.Field, ".")
	return int(i), true
}

func batchBody(batch []item) []byte {
	size := len(`{"jobs":[]}`)
	for _, it := range batch {
		size += len(it.body) + 1
	}
	body := append(make([]byte, 0, size), `{"jobs":[`...)
	for _, it := range batch {
		body = append(append(body, it.body...), ',')
	}
	return append(body[:len(body)-1], "]}"...)
}
