package store_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/api"
	"github.com/ninesharp/ninesharp/dispatcher"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/schedules"
	"github.com/ninesharp/ninesharp/worker"
)

// A test cannot set its own clock, so it sets Redis's, which the node and the worker cannot tell apart.
func TestAClockFiveMinutesOffStartsNothingEarlyAndCutsNoLeaseShort(t *testing.T) {
	t.Parallel()
	for _, off := range []time.Duration{-5 * time.Minute, 5 * time.Minute} {
		t.Run(off.String(), func(t *testing.T) {
			t.Parallel()
			var mu sync.Mutex
			started := map[string]time.Time{}
			call := runSkewed(t, off, func(ctx context.Context, j *worker.Job[json.RawMessage]) error {
				mu.Lock()
				started[j.Kind] = time.Now()
				mu.Unlock()
				select {
				case <-time.After(300 * time.Millisecond):
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			})
			began := time.Now()
			inRedis := func(wait time.Duration) string { return began.Add(off + wait).Format(time.RFC3339Nano) }
			call("POST", "/v1/jobs", `{"kind":"later","run_at":"`+inRedis(4*time.Minute)+`"}`)
			call("PUT", "/v1/schedules/later", `{"cron":"@every 4m","missed":"all","starts_at":"`+inRedis(4*time.Minute)+`","job":{"kind":"later"}}`)
			call("POST", "/v1/jobs", `{"kind":"at","max_attempts":1,"run_at":"`+inRedis(time.Second)+`"}`)
			call("POST", "/v1/jobs", `{"kind":"delayed","max_attempts":1,"delay":"1s","timeout":"2m"}`)

			testbed.Eventually(t, "both jobs to end", func() bool {
				jobs := call("GET", "/v1/stats", "").Get("jobs")
				return jobs.Get("succeeded").Int()+jobs.Get("dead").Int() >= 2
			})
			if dead := call("GET", "/v1/stats", "").Get("jobs.dead").Int(); dead > 0 {
				t.Errorf("%d jobs were cut short", dead)
			}
			mu.Lock()
			defer mu.Unlock()
			for kind, at := range started {
				if kind == "later" || at.Sub(began) < time.Second {
					t.Errorf("job %q started after only %v", kind, at.Sub(began))
				}
			}
		})
	}
}

// runSkewed runs the parts of a node and a worker, and returns a way to call the API.
func runSkewed(t *testing.T, off time.Duration, handle worker.Handler) func(method, path, body string) gjson.Result {
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	quiet := slog.New(slog.DiscardHandler)
	s, err := store.Open(t.Context(), store.Config{URL: testbed.Redis(t), Scripts: storetest.SkewedScripts(t, off)})
	ok(err)
	t.Cleanup(func() { ok(s.Close()) })
	nc, err := worker.Connect(testbed.NATS(t))
	ok(err)
	t.Cleanup(nc.Close)
	w, err := worker.New(nc, worker.Logger(quiet), worker.Drain(0), worker.Lease(time.Minute))
	ok(err)
	w.HandleDefault(handle)
	for _, run := range []func(context.Context) error{
		func(ctx context.Context) error {
			return dispatcher.Run(ctx, dispatcher.Config{Store: s, NATS: nc, Logger: quiet})
		},
		func(ctx context.Context) error { return schedules.Run(ctx, schedules.Config{Store: s, Logger: quiet}) },
		w.Run,
	} {
		ctx, cancel := context.WithCancel(context.Background())
		done := make(chan error, 1)
		go func() { done <- run(ctx) }()
		t.Cleanup(func() {
			cancel()
			ok(<-done)
		})
	}
	handler := api.New(api.Config{Store: s, Logger: quiet})
	return func(method, path, body string) gjson.Result {
		t.Helper()
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(body)))
		if reply.Code >= 300 {
			t.Fatalf("%s %s: %d %s", method, path, reply.Code, reply.Body)
		}
		return gjson.Parse(reply.Body.String())
	}
}
