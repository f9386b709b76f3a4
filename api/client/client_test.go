package client_test

import (
	"bytes"
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestJobs_EveryCallReachesItsRoute(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	c := newFixture(t).client
	expect(t, "healthy", c.Healthy(ctx), nil)
	expect(t, "ready", c.Ready(ctx), nil)

	id := must(c.Submit(ctx, job.Spec{Kind: "k"}.With(job.Delay(time.Hour), job.Tenant("a & b"), job.Key("x/y+z")))).ID
	request := client.LeaseRequest{Worker: "w", Queues: []string{"q"}, Length: time.Minute}
	if _, ok, err := c.Lease(ctx, request); ok || err != nil {
		t.Fatalf("leased with nothing due: %v, %v", ok, err)
	}
	expect(t, "cancel by key", c.CancelKey(ctx, "a & b", "x/y+z"), nil)
	must(c.Replay(ctx, id))
	must(c.Edit(ctx, id, job.Queue("q"), job.Payload("<&>"), job.Low))
	_, err := c.Edit(ctx, id, job.Tenant("other"))
	expect(t, "edit of the tenant", err, job.ErrInvalid)

	lease := must(c.LeaseMany(ctx, request, 10))[0]
	if j := must(c.GetLease(ctx, lease.Number)).Job; string(j.Payload) != `"<&>"` || j.Priority != job.Low {
		t.Errorf("leased %+v", j)
	}
	if left := must(c.Renew(ctx, lease.Number, 90500*time.Millisecond)); left != 90500*time.Millisecond {
		t.Errorf("renewed for %v", left)
	}
	expect(t, "release", c.Release(ctx, lease.Number), nil)

	next := must(c.LeaseMany(ctx, request, 1))[0]
	refusals := must(c.ReportMany(ctx, []job.Report{
		{Job: id, Lease: lease.Number, Outcome: job.OutcomeSucceeded},
		{Job: id, Lease: next.Number, Outcome: job.OutcomeSnoozed, RetryIn: new(job.Duration(0))},
	}))
	expect(t, "old report", refusals[0], job.ErrLeaseLost)
	expect(t, "snooze", refusals[1], nil)

	request.Wait = time.Minute
	must(c.LeaseMany(ctx, request, 1))
	expect(t, "cancel", c.Cancel(ctx, id), job.ErrWrongState)
	expect(t, "forced cancel", c.Cancel(ctx, id, client.Force()), nil)
	if j := must(c.Wait(ctx, id)); j.State != job.Cancelled {
		t.Errorf("the job is %s", j.State)
	}
	_, err = c.Get(ctx, 1)
	expect(t, "get", err, job.ErrNotFound)
}

func TestRetry_LostReplyMakesOneJobOneLeaseAndOneResult(t *testing.T) {
	t.Parallel()
	proxy := testbed.Proxy(t, newFixture(t).url)
	ctx := t.Context()
	c := connect(t, proxy.URL, client.RetryFor(time.Minute))
	loseReply := func() { proxy.DropReply(func(request []byte) bool { return bytes.Contains(request, []byte(" /v1/")) }) }

	loseReply()
	if j := must(c.Submit(ctx, job.Spec{Kind: "k"})); j.Duplicate {
		t.Errorf("the client's own retry shows as a duplicate: %+v", j)
	}
	loseReply()
	if r := must(c.SubmitMany(ctx, []job.Spec{{Kind: "k"}, {Kind: "k"}})); r[1].Job.ID == 0 || r[1].Job.Duplicate {
		t.Errorf("got %+v", r[1])
	}
	loseReply()
	lease, _, err := c.Lease(ctx, client.LeaseRequest{Worker: "w", Length: time.Hour})
	expect(t, "lease", err, nil)
	loseReply()
	expect(t, "report", c.Report(ctx, job.Report{Job: lease.Job.ID, Lease: lease.Number, Outcome: job.OutcomeSucceeded}), nil)

	if got, want := must(c.Stats(ctx)).Jobs, (job.Counts{Waiting: 2, Due: 2, Succeeded: 1}); got != want || proxy.Dropped() != 4 {
		t.Errorf("got %+v after %d lost replies, want %+v after 4", got, proxy.Dropped(), want)
	}
}

func TestSubmitMany_TakesAnyNumberAndFailsOnlyTheBad(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	c := newFixture(t).client
	specs := make([]job.Spec, 2100)
	for i := range specs {
		specs[i] = job.Spec{Kind: "k", Payload: []byte(strconv.Itoa(i))}
	}
	largest := job.Payload(strings.Repeat("x", job.MaxPayloadBytes-2))
	for i := range 70 { // more than one request may hold
		specs[1500+i] = specs[i].With(largest)
	}
	specs[0].Kind = ""
	specs[7] = specs[7].With(job.Payload(func() {}))
	specs[999].Queue = "a b"
	specs[1000].Key, specs[1001].Key = "same", "same"
	specs[2099] = specs[2099].With(job.Payload(strings.Repeat("x", job.MaxPayloadBytes)))
	bad := map[int]string{0: "kind", 7: "payload", 999: "queue", 1001: "key", 2099: "payload"}

	results := must(c.SubmitMany(ctx, specs))
	for i, r := range results {
		if field, isBad := bad[i]; isBad {
			expectProblemIn(t, field, r.Err)
		} else if r.Err != nil || r.Job.ID == 0 {
			t.Errorf("spec %d: got job %d, %v; want a job", i, r.Job.ID, r.Err)
		}
	}
	for _, i := range []int{1, 8, 998, 1000, 2098} {
		if got := must(c.Get(ctx, results[i].Job.ID)).Payload; string(got) != strconv.Itoa(i) {
			t.Errorf("result %d is the job of spec %.20s", i, got)
		}
	}
	if got := must(c.Stats(ctx)).Jobs.Waiting; got != int64(len(specs)-len(bad)) {
		t.Errorf("%d jobs are waiting", got)
	}
}

func TestRetry_GetsPastAProxysErrors(t *testing.T) {
	t.Parallel()
	node := newFixture(t).api
	var requests atomic.Int32
	proxy := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch n := int(requests.Add(1)); {
		case r.Header.Get("Authorization") != "Bearer t":
			http.Error(w, "who?", http.StatusUnauthorized)
		case n <= 3:
			http.Error(w, "<html>", []int{502, 503, 429}[n-1])
		case r.ContentLength > 100:
			http.Error(w, "<html>", http.StatusRequestEntityTooLarge)
		default:
			node.ServeHTTP(w, r)
		}
	}))
	c := connect(t, proxy, client.Token("t"), client.RetryFor(time.Minute))
	specs := make([]job.Spec, 20)
	for i := range specs {
		specs[i].Kind = "k"
	}
	must(c.SubmitMany(t.Context(), specs))
	if got := must(c.Stats(t.Context())).Jobs.Waiting; got != 20 {
		t.Errorf("%d jobs are waiting", got)
	}
}

func TestRetry_EndsAtItsLimitOrWithTheContext(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	hangsUp := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		requests.Add(1)
		panic(http.ErrAbortHandler)
	}))
	_, err := connect(t, hangsUp).Replay(t.Context(), 1)
	expect(t, "replay", err, job.ErrUnavailable)
	if requests.Load() != 1 {
		t.Errorf("a replay was sent %d times", requests.Load())
	}
	results, err := connect(t, hangsUp, client.RetryFor(100*time.Millisecond)).SubmitMany(t.Context(), make([]job.Spec, 1001))
	expect(t, "batch", err, job.ErrUnavailable)
	expect(t, "unsent spec", results[1000].Err, job.ErrUnavailable)

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err = connect(t, hangsUp, client.RetryFor(time.Hour)).Get(ctx, 1)
	expect(t, "get", err, context.DeadlineExceeded)
}

func TestNew_ReadsAddressesAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	url := newFixture(t).url
	for _, address := range []string{url + "/", url + "/v1", " " + strings.TrimPrefix(url, "http://") + "\n"} {
		_, err := connect(t, address).Stats(t.Context())
		expect(t, address, err, nil)
	}
	for _, address := range []string{"", "nats://localhost:4222", "http://u:secret/x@localhost", "http://localhost?secret"} {
		if _, err := client.New(address); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", address, err)
		}
	}
}
