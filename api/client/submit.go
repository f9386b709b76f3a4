package client

import (
	"context"
	"net/http"

	"github.com/ninesharp/ninesharp/api/job"
)

// Submit stores a job. Of a new job the answer holds ID, State and RunAt; Get has the rest.
// If the spec's key had made a job before, or a job holds its unique key, the answer is that
// whole job with Duplicate set. A spec with no key gets a random one.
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
	j.Duplicate = j.Duplicate && mayMerge(&spec)
	return j, err
}

// mayMerge reports whether a duplicate is news to the caller, and not just a repeat of ours.
func mayMerge(spec *job.Spec) bool { return spec.Key != "" || spec.Unique != nil }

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
	err := batcher[jobAnswer]{
		client: c, list: "jobs", keyed: true,
		encode: func(i int) ([]byte, error) { return specs[i].MarshalJSON() },
		accept: func(i int, a *jobAnswer) {
			a.Duplicate = a.Duplicate && mayMerge(&specs[i])
			results[i].Job = a.Job
		},
		refuse: func(i int, err error) { results[i].Err = err },
	}.sendAll(ctx, len(specs))
	return results, err
}

type jobAnswer struct {
	job.Job
	itemError
}
