package api_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func largePayload() string { return `"` + strings.Repeat("x", job.MaxPayloadBytes-2) + `"` }

func TestMemory_ABatchOfLargeDuplicatesIsSentAsItIsRead(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AnyRedis(t))
	f.submit(`{"kind":"k","unique":{"key":"u"},"payload":` + largePayload() + `}`)
	reply := f.do("POST /v1/jobs/batch", batchOf(20, `{"kind":"k","unique":{"key":"u"}}`)).expect(200, "jobs.#=20", "jobs.19.duplicate=true")
	if length := reply.header.Get("Content-Length"); length != "" || reply.raw("jobs.19.payload") != largePayload() {
		t.Errorf("got a Content-Length of %q and %d bytes of payload, want a stream of whole jobs", length, len(reply.raw("jobs.19.payload")))
	}
}

func TestMemory_ManyListsOfLargeJobsTakeTurns(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.Redis(t))
	f.do("POST /v1/jobs/batch", batchOf(8, `{"kind":"k","payload":`+largePayload()+`}`)).expect(200)
	var lists sync.WaitGroup
	for range 12 {
		lists.Go(func() {
			testbed.Eventually(t, "a turn", func() bool { return f.do("GET /v1/jobs", "").raw("jobs.#") == "8" })
		})
	}
	lists.Wait()
}
