package dispatcher_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

func TestEveryJobRunsOnceAndNoneEarly(t *testing.T) {
	t.Parallel()
	for _, shards := range []int{1, 4} {
		t.Run(fmt.Sprint(shards, " shards"), func(t *testing.T) {
			t.Parallel()
			testbed.EachRedis(t, func(t *testing.T, url string) {
				r, ran := newRig(t, url, 3, shards), &runs{}
				for _, slots := range []int{1, 7, 50} {
					r.work(func(ctx context.Context, j *rawJob) error {
						if time.Now().Before(j.RunAt.Time) {
							t.Errorf("job %d started early", j.ID)
						}
						return ran.handle(ctx, j)
					}, worker.Concurrency(slots), worker.Queues("a.b", "a_2eb"))
				}
				r.submit(300, func(i int, s *store.Submission) {
					s.Tenant = []string{"acme.com", "*", ">", "a b", "{x}", "Müller & Co"}[i%6]
					s.Queue, s.Priority = []string{"a.b", "a_2eb"}[i/6%2], protocol.Priorities()[i/12%3]
					s.Run.After = time.Duration(i%5) * 100 * time.Millisecond
				})
				r.awaitSucceeded(300)
				ran.wantOnceEach(t, 300)
			})
		})
	}
}

func TestWorkGoesOnWhenJetStreamLosesThings(t *testing.T) {
	t.Parallel()
	const stream = "ninesharp-normal"
	for name, harm := range map[string]func(context.Context, jetstream.JetStream) error{
		"stream deleted": func(ctx context.Context, js jetstream.JetStream) error { return js.DeleteStream(ctx, stream) },
		"consumer deleted": func(ctx context.Context, js jetstream.JetStream) error {
			return js.DeleteConsumer(ctx, stream, "default")
		},
		"stream purged": func(ctx context.Context, js jetstream.JetStream) error {
			s, err := js.Stream(ctx, stream)
			for i := 0; i < 100 && err == nil; i++ { // the stream is seldom holding anything
				err = s.Purge(ctx)
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, ran := newRig(t, testbed.Redis(t), 1, 1), &runs{}
			r.submit(2000, nil)
			underWay := make(chan struct{}, 1)
			r.work(func(ctx context.Context, j *rawJob) error {
				select {
				case underWay <- struct{}{}:
				default:
				}
				time.Sleep(2 * time.Millisecond)
				return ran.handle(ctx, j)
			})
			receive(t, "a job", underWay)
			js, err := jetstream.New(r.connect(r.nats))
			r.ok(err)
			r.ok(harm(t.Context(), js))
			harmed := time.Now()
			id := r.submit(1, func(_ int, s *store.Submission) { s.Run.At = harmed.Add(-time.Hour) })[0]
			if gap := r.finished(id).StartedAt.Sub(harmed); gap > 10*time.Second {
				t.Errorf("work went on after %v, want within 10 s", gap)
			}
			r.awaitSucceeded(2001)
			ran.wantOnceEach(t, 2001)
		})
	}
}

func TestTheLargestPayloadsFallingDueTogetherAllRunOnce(t *testing.T) {
	t.Parallel()
	r, ran := newRig(t, testbed.Redis(t), 1, 1), &runs{}
	payload := []byte(`"` + strings.Repeat("x", job.MaxPayloadBytes-2) + `"`)
	r.submit(200, func(_ int, s *store.Submission) { s.Payload = payload })
	r.work(func(ctx context.Context, j *rawJob) error {
		if !bytes.Equal(j.Args, payload) {
			t.Errorf("job %d has another payload", j.ID)
		}
		if err := j.SetResult(strings.Repeat("y", job.MaxResultBytes-2)); err != nil {
			return err
		}
		return ran.handle(ctx, j)
	}, worker.Concurrency(200))
	r.awaitSucceeded(200)
	ran.wantOnceEach(t, 200)
}

func TestAWorkerWhoseReplyIsLostGetsItsLeaseOnAsking(t *testing.T) {
	t.Parallel()
	for _, request := range []string{"\nclaim\t", "\nsucceeded\t"} {
		t.Run(strings.TrimSpace(request), func(t *testing.T) {
			t.Parallel()
			r, ran := newRig(t, testbed.AnyRedis(t), 1, 1), &runs{}
			link := testbed.Proxy(t, r.nats)
			link.DropReply(func(sent []byte) bool { return bytes.Contains(sent, []byte(request)) })
			w := r.newWorker(link.URL)
			w.HandleDefault(ran.handle)
			stop := r.background(w.Run)
			j := r.finished(r.submit(1, nil)[0])
			stop()
			same(t, "replies lost", link.Dropped(), 1)
			same(t, "state and errors", fmt.Sprint(j.State, len(j.Errors)), fmt.Sprint(job.Succeeded, 0))
			ran.wantOnceEach(t, 1)
		})
	}
}

func TestAMalformedSyncIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AnyRedis(t), 1, 1)
	nc := r.connect(r.nats)
	testbed.Eventually(t, "the refusal", func() bool {
		reply, err := nc.Request("ninesharp.v1.sync", []byte("worker\tsession-1\t1\tw\tdefault\t1\t0\t1\t30\t0"), time.Minute)
		if err == nil {
			_, err = protocol.DecodeSynced(reply.Data)
		}
		return strings.Contains(fmt.Sprint(err), "lease: expected 1000 to")
	})
}
