package dispatcher_test

import (
	"context"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

// With a lease of hours, only a push can tell the worker in time, and only its report can free the next job.
func TestStop_IsPushedToTheWorkerAndTheNextJobWaitsForItsHandler(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		f := newFixtureOn(t, store.Config{URL: url}, testbed.NATS(t), 2)
		ids := f.SubmitN(2, storetest.Serial("account"))
		started, heard, mayReturn := make(chan int64, 2), make(chan bool, 1), make(chan struct{})
		f.work(func(ctx context.Context, j *rawJob) error {
			started <- j.ID
			if j.ID == ids[0] {
				<-ctx.Done()
				heard <- j.Cancelled()
				<-mayReturn
			}
			return nil
		}, worker.Lease(time.Hour))

		receive(t, "the first job", started)
		f.Must(f.Cancel(f.Ctx, ids[0], true))
		storetest.Equal(t, "cancelled", receive(t, "the stop", heard), true)
		reasons, err := f.Explain(f.Ctx, ids[1])
		f.Must(err)
		storetest.Equal(t, "why the next job waits", reasons[0].Code, job.ReasonStopping)

		close(mayReturn)
		storetest.Equal(t, "the next job", f.awaitFinished(ids[1]).State, job.Succeeded)
		storetest.Equal(t, "the cancelled job", f.Job(ids[0]).State, job.Cancelled)
	})
}

func TestStop_AnAbandonedSerialJobWaitsOutItsLease(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AnyRedis(t))
	id := f.SubmitOne(storetest.Serial("account"))
	started, mayReturn := make(chan struct{}), make(chan struct{})
	defer close(mayReturn)
	stop := f.work(func(context.Context, *rawJob) error {
		close(started)
		<-mayReturn
		return nil
	}, worker.Lease(30*time.Minute))
	receive(t, "the job", started)
	stop()
	j := f.Job(id)
	storetest.Equal(t, "attempts", j.Attempts, 0)
	storetest.Above(t, "the wait", j.RunAt.Sub(j.StartedAt.Time), 29*time.Minute)
}
