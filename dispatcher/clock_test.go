package dispatcher_test

import (
	"context"
	"errors"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/schedules"
	"github.com/ninesharp/ninesharp/worker"
)

// A test cannot set its own clock, so it sets Redis's, which the node and the worker cannot tell apart.
func TestClock_FiveMinutesOffStartsNothingEarlyAndCutsNoLeaseShort(t *testing.T) {
	t.Parallel()
	for _, ahead := range []time.Duration{-5 * time.Minute, 5 * time.Minute} {
		t.Run(ahead.String(), func(t *testing.T) {
			t.Parallel()
			config := store.Config{URL: testbed.Redis(t), Scripts: storetest.SkewedScripts(t, ahead)}
			f := newFixtureOn(t, config, testbed.NATS(t), 1)
			f.background(func(ctx context.Context) error {
				return schedules.Run(ctx, schedules.Config{Store: f.Store, Logger: quiet})
			})
			began := time.Now()
			f.work(func(ctx context.Context, j *rawJob) error {
				if waited := time.Since(began); j.Kind == "later" || waited < time.Second {
					t.Errorf("job %q started after only %v", j.Kind, waited)
				}
				// A lease that either side took to be over would fail the checkpoint, or end ctx by the time it is saved.
				return errors.Join(j.Checkpoint("begun"), ctx.Err())
			}, worker.Lease(time.Minute))

			inRedis := func(wait time.Duration) string { return began.Add(ahead + wait).Format(time.RFC3339Nano) }
			f.callAPI("POST", "/v1/jobs", `{"kind":"later","run_at":"`+inRedis(4*time.Minute)+`"}`)
			f.callAPI("PUT", "/v1/schedules/later",
				`{"cron":"@every 4m","missed":"all","starts_at":"`+inRedis(4*time.Minute)+`","job":{"kind":"later"}}`)
			f.callAPI("POST", "/v1/jobs", `{"kind":"at","max_attempts":1,"run_at":"`+inRedis(time.Second)+`"}`)
			f.callAPI("POST", "/v1/jobs", `{"kind":"delayed","max_attempts":1,"delay":"1s","timeout":"2m"}`)

			testbed.Eventually(t, "both jobs to end", func() bool {
				counts := f.Counts()
				return counts.Succeeded+counts.Dead >= 2
			})
			storetest.Equal(t, "jobs that were cut short", f.Counts().Dead, 0)
		})
	}
}

func (f *fixture) callAPI(method, path, body string) {
	f.t.Helper()
	request := httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(body))
	response := httptest.NewRecorder()
	api.New(api.Config{Store: f.Store, Logger: quiet}).ServeHTTP(response, request)
	if response.Code >= 300 {
		f.t.Fatalf("%s %s: %d %s", method, path, response.Code, response.Body)
	}
}
