package api_test

import (
	"bytes"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// A batch is repeated when things are slow, so a repeat that is far slower than the first try may never get through.
func TestBatch_RetryTakesFewCallsToRedis(t *testing.T) {
	t.Parallel()
	proxy := testbed.Proxy(t, testbed.AnyRedis(t))
	c, err := client.New(newFixture(t, proxy.URL).server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	specs := make([]job.Spec, job.MaxBatch)
	for i := range specs {
		specs[i] = job.Spec{Kind: "k", Key: fmt.Sprint(i)}
	}
	first, err := c.SubmitMany(t.Context(), specs)
	if err != nil {
		t.Fatal(err)
	}

	var calls atomic.Int64
	proxy.DropReply(func(request []byte) bool {
		calls.Add(int64(bytes.Count(request, []byte("evalsha"))))
		return false
	})
	again, err := c.SubmitMany(t.Context(), specs)
	if count := calls.Load(); err != nil || count == 0 || count > 50 {
		t.Fatalf("got %v after %d calls, want 1 to 50 calls", err, count)
	}
	for i, r := range again {
		if r.Err != nil || !r.Job.Duplicate || r.Job.ID != first[i].Job.ID || r.Job.Key != specs[i].Key {
			t.Fatalf("item %d: got %+v, want job %d again", i, r, first[i].Job.ID)
		}
	}
}
