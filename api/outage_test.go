package api_test

import (
	"sync"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// outageRequests reach Redis in each way that there is: batched, singly, shard by shard, and in a long poll.
var outageRequests = map[string]string{
	"POST /v1/jobs":              `{"kind":"a"}`,
	"POST /v1/jobs/batch":        batchOf(100, `{"kind":"a"}`),
	"GET /v1/jobs/32?wait=60s":   "",
	"DELETE /v1/jobs/32":         "",
	"POST /v1/leases":            `{"worker":"w","queues":["idle"],"wait":"60s"}`,
	"PATCH /v1/leases/64":        `{}`,
	"PUT /v1/jobs/32/results/64": `{"outcome":"succeeded"}`,
	"PUT /v1/schedules/s":        `{"cron":"@hourly","missed":"all","job":{"kind":"a"}}`,
	"PATCH /v1/queues/default":   `{"paused":false}`,
	"GET /v1/stats":              "",
	"GET /readyz":                "",
}

func TestOutage_EveryRequestGets503AndAllRecovers(t *testing.T) {
	t.Parallel()
	type fault struct{ begin, end func() }
	for name, pick := range map[string]func(*testbed.RedisServer, *testbed.Link) fault{
		"dead":        func(r *testbed.RedisServer, _ *testbed.Link) fault { return fault{r.Kill, r.Restart} },
		"frozen":      func(r *testbed.RedisServer, _ *testbed.Link) fault { return fault{r.Freeze, r.Thaw} },
		"black-holed": func(_ *testbed.RedisServer, l *testbed.Link) fault { return fault{l.Cut, l.Mend} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testbed.StartRedis(t, "appendonly yes", "appendfsync always")
			proxy := testbed.Proxy(t, server.URL)
			f := newFixture(t, proxy.URL)
			fault := pick(server, proxy)
			kept := f.submit(`{"kind":"a"}`)

			fault.begin()
			var requests sync.WaitGroup
			for range 8 { // later waves queue behind the first, and outnumber the connections
				want := f.arrived.Load() + int32(len(outageRequests))
				for route, body := range outageRequests {
					requests.Go(func() {
						sent := time.Now()
						reply := f.do(route, body)
						reply.expectProblem(503, job.ErrUnavailable, "", "Redis")
						// The promise is 5 s. This allows for a busy machine, and still tells one timeout from two.
						if took := time.Since(sent); took > 7500*time.Millisecond || reply.header.Get("Retry-After") == "" {
							t.Errorf("%s: took %v, with Retry-After %q", route, took, reply.header.Get("Retry-After"))
						}
					})
				}
				testbed.Eventually(t, "the wave to arrive", func() bool { return f.arrived.Load() >= want })
			}
			requests.Wait()
			f.do("GET /healthz", "").expect(200)

			fault.end()
			testbed.Eventually(t, "a submit to be accepted", func() bool { return f.do("POST /v1/jobs", `{"kind":"a"}`).status == 201 })
			testbed.Eventually(t, "the node to be ready", func() bool { return f.do("GET /readyz", "").status == 200 })
			f.do("GET "+kept, "").expect(200, `state="waiting"`)
			f.report(f.lease(), `{"outcome":"succeeded"}`).expect(204)
		})
	}
}

func TestOutage_FullRedisGives503AndTheNodeStaysReady(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t)
	f := newFixture(t, server.URL)
	f.submit(`{"kind":"a"}`)
	server.Do("config", "set", "maxmemory", 1)
	reply := f.do("POST /v1/jobs", `{"kind":"a"}`)
	reply.expectProblem(503, job.ErrStoreFull, "", "maxmemory")
	reply.expectHeader("Retry-After")
	f.do("GET /readyz", "").expect(200)
	f.report(f.lease(), `{"outcome":"succeeded"}`).expect(204)
}
