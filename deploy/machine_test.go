//go:build linux

package deploy_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

func TestOneMachineRunsJobsThroughRestarts(t *testing.T) {
	t.Parallel()
	s := newSite(t, "redis", "nats", "node-1", "node-2", "proxy", "worker")
	all := map[string]*container{}
	for name, from := range readServices(t, oneMachine, s.secrets) {
		all[name] = s.create(name, name, from)
	}
	up(t, slices.Collect(maps.Values(all))...)
	api := connect(t, all["proxy"], all["node-1"])
	echo(t, api)

	// The largest jobs, in a request near the limit, fit through the proxy and through NATS.
	large := job.Spec{Kind: "large", Queue: "echo", Payload: json.RawMessage(`"` + strings.Repeat("x", job.MaxPayloadBytes-2) + `"`)}
	results, err := api.SubmitMany(t.Context(), slices.Repeat([]job.Spec{large}, job.MaxRequestBytes/job.MaxPayloadBytes-2))
	check(t, err)
	for _, r := range results {
		check(t, r.Err)
		succeeded(t, api, r.Job.ID)
	}

	for _, name := range []string{"node-1", "node-2", "worker"} {
		all[name].stop()
		if name != "worker" {
			echo(t, api)
		}
		up(t, all[name])
	}

	kept := submit(t, api, "unread")
	all["redis"].kill()
	if all["node-1"].healthy() {
		t.Error("a node is healthy without Redis")
	}
	impatient := connect(t, all["proxy"], all["node-1"], client.RetryFor(0))
	await(t, "the proxy to answer as a node would", func() bool {
		_, err := impatient.Stats(t.Context())
		return errors.Is(err, job.ErrUnavailable) && strings.Contains(err.Error(), "the proxy has no node")
	})
	up(t, all["redis"])
	echo(t, api)
	stillWaiting(t, api, kept)
}

func connect(t *testing.T, proxy, node *container, opts ...client.Option) *client.Client {
	t.Helper()
	usual := []client.Option{client.Token(node.Environment["NINESHARP_ADMIN_TOKEN"]), client.RetryFor(time.Minute)}
	api, err := client.New(proxy.localize("http://127.0.0.1:8900"), append(usual, opts...)...)
	check(t, err)
	t.Cleanup(api.Close)
	return api
}

const greeting = `{"name":"Ada"}`

func submit(t *testing.T, api *client.Client, queue string) int64 {
	t.Helper()
	j, err := api.Submit(t.Context(), job.Spec{Kind: "hello", Queue: queue, Payload: json.RawMessage(greeting)})
	check(t, err)
	return j.ID
}

func succeeded(t *testing.T, api *client.Client, id int64) job.Job {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	j, err := api.Wait(ctx, id)
	if err != nil || j.State != job.Succeeded {
		t.Fatalf("job %d is %q: %v", id, j.State, err)
	}
	return j
}

// echo sees a job through the worker.
func echo(t *testing.T, api *client.Client) {
	t.Helper()
	if j := succeeded(t, api, submit(t, api, "echo")); string(j.Result) != greeting {
		t.Errorf("the result is %s, want %s", j.Result, greeting)
	}
}

func stillWaiting(t *testing.T, api *client.Client, id int64) {
	t.Helper()
	if j, err := api.Get(t.Context(), id); err != nil || j.State != job.Waiting {
		t.Errorf("job %d is %q: %v", id, j.State, err)
	}
}
