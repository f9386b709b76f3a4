package client_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
)

func TestSubmit_CallsAtOnceShareRequestsAndKeepTheirOwnAnswers(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var batches atomic.Int64
	c := connect(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isBatch := strings.HasSuffix(r.URL.Path, "/batch")
		if isBatch && batches.Add(1) == 2 { // takes effect, and its reply is lost
			f.api.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		f.api.ServeHTTP(w, r)
	})))
	first := must(c.Submit(t.Context(), job.Spec{Kind: "k", Key: "taken"}))

	var made atomic.Int64
	var callers sync.WaitGroup
	for caller := range 32 {
		callers.Go(func() {
			for i := 0; i < 5 || batches.Load() < 2; i++ {
				payload := fmt.Sprintf("[%d,%d]", caller, i)
				j, err := c.Submit(t.Context(), job.Spec{Kind: "k", Payload: []byte(payload)})
				if err != nil || j.Duplicate || string(must(f.client.Get(t.Context(), j.ID)).Payload) != payload {
					t.Errorf("%s: got %+v and %v", payload, j, err)
					return
				}
				made.Add(1)
				switch caller {
				case 0:
					_, err := c.Submit(t.Context(), job.Spec{Kind: "k", Priority: "urgent"})
					expectProblemIn(t, "priority", err)
				case 1:
					_, err := c.Submit(t.Context(), job.Spec{Kind: "other", Key: "taken"})
					expect(t, "a key that is taken", err, job.ErrKeyConflict)
				case 2:
					if again, err := c.Submit(t.Context(), job.Spec{Kind: "k", Key: "taken"}); err != nil || again.ID != first.ID || !again.Duplicate {
						t.Errorf("a repeat: got %+v and %v", again, err)
					}
				case 3:
					ended, cancel := context.WithCancel(t.Context())
					cancel()
					_, err := c.Submit(ended, job.Spec{Kind: "k"})
					expect(t, "an ended context", err, context.Canceled)
				}
			}
		})
	}
	callers.Wait()
	if got := must(c.Stats(t.Context())).Jobs.Waiting; got != 1+made.Load() {
		t.Errorf("got %d jobs, want %d", got, 1+made.Load())
	}
}
