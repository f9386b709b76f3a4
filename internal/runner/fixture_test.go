//go:build unix

package runner

import (
	"context"
	"log/slog"
	"strconv"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ninesharp/ninesharp/internal/testbed"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/worker"
)

func TestMain(m *testing.M) { testbed.Main(m) }

var discard = slog.New(slog.DiscardHandler)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shell(t *testing.T, script string, args ...string) *Command {
	t.Helper()
	c, err := NewCommand(append([]string{"sh", "-c", script, "sh"}, args...), discard)
	must(t, err)
	return c
}

// fixture is a node on which commands work jobs.
type fixture struct {
	t      *testing.T
	client *client.Client
	conn   *nats.Conn
	queues int // each job gets one of its own
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	n, err := node.Start(t.Context(), node.Config{Listen: "127.0.0.1:0", Redis: testbed.AnyRedis(t), NATS: testbed.NATS(t)})
	must(t, err)
	t.Cleanup(func() { must(t, n.Close()) })
	f := &fixture{t: t}
	f.client, err = client.New(n.URL)
	must(t, err)
	t.Cleanup(f.client.Close)
	f.conn, err = n.Connect()
	must(t, err)
	t.Cleanup(f.conn.Close)
	return f
}

// work has a shell script work one job, and returns that job once it has finished.
func (f *fixture) work(script string, opts ...job.Option) job.Job {
	f.t.Helper()
	f.queues++
	queue := strconv.Itoa(f.queues)
	w, err := worker.New(f.conn, worker.Queues(queue), worker.Logger(discard))
	must(f.t, err)
	w.HandleDefault(shell(f.t, script).Handle)
	ctx, cancel := context.WithTimeout(f.t.Context(), time.Minute)
	stopped := make(chan error)
	go func() { stopped <- w.Run(ctx) }()
	defer func() {
		cancel()
		must(f.t, <-stopped)
	}()

	kind := job.Define[any]("test", job.Queue(queue), job.MaxAttempts(2), job.Backoff(time.Millisecond, time.Millisecond))
	j, err := f.client.Submit(ctx, kind.New(nil, opts...))
	must(f.t, err)
	j, err = f.client.Wait(ctx, j.ID)
	must(f.t, err)
	return j
}
