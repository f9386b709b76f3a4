package dispatcher_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

func TestDispatch_EveryJobRunsOnceAndNoneEarly(t *testing.T) {
	t.Parallel()
	for _, shards := range []int{1, 4} {
		t.Run(fmt.Sprint(shards, " shards"), func(t *testing.T) {
			t.Parallel()
			testbed.EachRedis(t, func(t *testing.T, url string) {
				f := newFixtureOn(t, store.Config{URL: url, Shards: shards}, testbed.NATS(t), 3)
				ran := &runLog{}
				for _, slots := range []int{1, 7, 50} {
					f.work(func(ctx context.Context, j *rawJob) error {
						if early := time.Until(j.RunAt.Time); early > 0 {
							t.Errorf("job %d started %v early", j.ID, early)
						}
						return ran.handle(ctx, j)
					}, worker.Concurrency(slots), worker.Queues("a.b", "a_2eb"))
				}
				f.submitEach(300, func(i int, s *store.Submission) {
					s.Tenant = []string{"acme.com", "*", ">", "a b", "{x}", "Müller & Co"}[i%6]
					s.Queue = []string{"a.b", "a_2eb"}[i/6%2]
					s.Priority = protocol.Priorities()[i/12%3]
					s.Run.After = time.Duration(i%5) * 100 * time.Millisecond
				})
				f.awaitSucceeded(300)
				ran.wantOnceEach(t, 300)
			})
		})
	}
}

func TestStreams_WorkGoesOnWhenJetStreamLosesThings(t *testing.T) {
	t.Parallel()
	const stream = "ninesharp-normal"
	for name, harm := range map[string]func(context.Context, jetstream.JetStream) error{
		"stream deleted": func(ctx context.Context, js jetstream.JetStream) error { return js.DeleteStream(ctx, stream) },
		"consumer deleted": func(ctx context.Context, js jetstream.JetStream) error {
			return js.DeleteConsumer(ctx, stream, "default")
		},
		"stream purged": func(ctx context.Context, js jetstream.JetStream) error {
			s, err := js.Stream(ctx, stream)
			if err != nil {
				return err
			}
			for range 100 { // the stream is seldom holding anything
				if err := s.Purge(ctx); err != nil {
					return err
				}
			}
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, testbed.Redis(t))
			ran := &runLog{}
			const backlog = 200
			f.SubmitN(backlog)
			handle, stopSubmitting := f.keepBusy(ran.handle)
			f.work(handle)
			testbed.Eventually(t, "work to be under way", func() bool { return len(ran.jobs()) > 0 })

			js, err := jetstream.New(f.connect(f.natsURL))
			f.Must(err)
			f.Must(harm(t.Context(), js))
			harmed := time.Now()
			first := f.awaitFinished(f.SubmitOne(storetest.RunAt(harmed.Add(-time.Hour))))
			storetest.AtMost(t, "the gap before work went on", first.StartedAt.Sub(harmed), 10*time.Second)

			jobs := backlog + 1 + stopSubmitting()
			f.awaitSucceeded(jobs)
			ran.wantOnceEach(t, jobs)
		})
	}
}

func TestDispatch_TheLargestPayloadsFallingDueTogetherAllRunOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.Redis(t))
	ran := &runLog{}
	payload := `"` + strings.Repeat("x", job.MaxPayloadBytes-2) + `"`
	f.SubmitN(200, storetest.Payload(payload))
	f.work(func(ctx context.Context, j *rawJob) error {
		if string(j.Args) != payload {
			t.Errorf("job %d has another payload, of %d bytes: %.40s", j.ID, len(j.Args), j.Args)
		}
		if err := j.SetResult(strings.Repeat("y", job.MaxResultBytes-2)); err != nil {
			return err
		}
		return ran.handle(ctx, j)
	}, worker.Concurrency(200))
	f.awaitSucceeded(200)
	ran.wantOnceEach(t, 200)
}

func TestSync_AWorkerWhoseReplyIsLostGetsItsLeaseOnAsking(t *testing.T) {
	t.Parallel()
	for _, request := range []string{"\nclaim\t", "\nsucceeded\t"} {
		t.Run(strings.TrimSpace(request), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, testbed.AnyRedis(t))
			ran := &runLog{}
			proxy := testbed.Proxy(t, f.natsURL)
			proxy.DropReply(func(sent []byte) bool { return bytes.Contains(sent, []byte(request)) })
			stop := f.workOn(f.connect(proxy.URL), ran.handle)
			j := f.awaitFinished(f.SubmitOne())
			stop()
			storetest.Equal(t, "replies lost", proxy.Dropped(), 1)
			storetest.Equal(t, "state", j.State, job.Succeeded)
			storetest.Empty(t, "errors", j.Errors)
			ran.wantOnceEach(t, 1)
		})
	}
}

func TestSync_AMalformedOneIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AnyRedis(t))
	nc := f.connect(f.natsURL)
	var reply *nats.Msg
	testbed.Eventually(t, "the dispatcher to answer", func() bool {
		var err error
		reply, err = nc.Request("ninesharp.v1.sync", []byte("worker\tsession-1\t1\tw\tdefault\t1\t0\t1\t30\t0"), time.Minute)
		return err == nil
	})
	_, err := protocol.DecodeSynced(reply.Data)
	storetest.Contains(t, "the refusal", fmt.Sprint(err), "lease: expected 1000 to")
}
