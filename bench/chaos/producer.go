package chaos

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/bench/chaos/checker"
)

// producer repeats each request until it is answered, and records every try. It is for one goroutine.
type producer struct {
	caller
	run    *run
	random *rand.Rand
}

// payload is unlike any other, and holds what a careless encoder would change.
func payload(number int64) []byte {
	return fmt.Appendf(nil, `{"n":%d,"id":12345678901234567890,"price":1.10,"tags":[],"text":"<a>&\u00e9é\t"}`, number)
}

// spec returns a job with a payload and a key of its own.
func (p *producer) spec(kind, tenant string, opts ...job.Option) job.Spec {
	number := p.run.specs.Add(1)
	return job.Spec{Kind: kind, Tenant: tenant, Payload: payload(number), Key: strconv.FormatInt(number, 36)}.With(opts...)
}

// submit returns the id of the last spec's job.
func (p *producer) submit(ctx context.Context, specs ...job.Spec) (id int64, err error) {
	if len(specs) == 0 {
		return 0, nil
	}
	err = p.insist(ctx, "a submit to be answered", func(ctx context.Context, node *client.Client) (unsettled error) {
		sent := checker.Now()
		results := send(ctx, node, specs)
		events := make([]checker.Event, len(specs))
		for i, result := range results {
			call, err := answered(sent, result.Err)
			if call.Confirmed() && result.Job.Duplicate {
				call.Answer = checker.Duplicate
			}
			id, unsettled = result.Job.ID, cmp.Or(unsettled, err)
			events[i].Submit = describe(&specs[i], call, id)
		}
		p.run.record.Record(events...)
		return unsettled
	})
	return id, err
}

// send uses the route for one job, or the route for many.
func send(ctx context.Context, node *client.Client, specs []job.Spec) []client.Result {
	if len(specs) == 1 {
		j, err := node.Submit(ctx, specs[0])
		return []client.Result{{Job: j, Err: err}}
	}
	results, _ := node.SubmitMany(ctx, specs) // each result has the error too
	return results
}

func describe(spec *job.Spec, call checker.Call, id int64) *checker.Submit {
	s := &checker.Submit{
		Call: call, Job: id, Tenant: spec.Tenant, Key: spec.Key, Sum: checker.SumOf(spec.Payload), Due: call.Sent,
		Serial: spec.Serial, Expires: spec.ExpiresAfter != nil,
	}
	if spec.Delay != nil {
		s.Due = s.Due.Add(time.Duration(*spec.Delay))
	}
	if spec.Unique != nil {
		s.Unique, s.Replace = spec.Unique.Key, spec.Unique.OnConflict == job.Replace
	}
	return s
}

func (p *producer) cancel(ctx context.Context, id int64) error {
	return p.insist(ctx, "a cancel to be answered", func(ctx context.Context, node *client.Client) error {
		sent := checker.Now()
		call, err := answered(sent, node.Cancel(ctx, id))
		p.run.record.Record(checker.Event{Cancel: &checker.Cancel{Call: call, Job: id}})
		return err
	})
}

// topUp submits jobs like one until so many of its tenant's are waiting.
func (p *producer) topUp(ctx context.Context, waiting int, kind, tenant string, opts ...job.Option) error {
	var status job.TenantStatus
	err := p.insist(ctx, "a tenant's counts", func(ctx context.Context, node *client.Client) (err error) {
		status, err = node.Tenant(ctx, tenant)
		return err
	})
	if err != nil {
		return err
	}
	if tenant == contest().High {
		p.run.contested.Store(status.Jobs.Succeeded)
	}
	specs := make([]job.Spec, max(0, waiting-int(status.Jobs.Waiting)))
	for i := range specs {
		specs[i] = p.spec(kind, tenant, opts...)
	}
	_, err = p.submit(ctx, specs...)
	p.run.made.Add(int64(len(specs)))
	return err
}
