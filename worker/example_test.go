package worker_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/worker"
)

type ResizeArgs struct {
	Image string `json:"image"`
}

// Resize is shared by the producer and the worker.
var Resize = job.Define[ResizeArgs]("resize-image", job.MaxAttempts(5))

func Example() {
	nc, c, stop := connect()
	defer stop()

	w, err := worker.New(nc, worker.Concurrency(200), worker.Queues("default"))
	check(err)
	worker.Handle(w, Resize, func(_ context.Context, j *worker.Job[ResizeArgs]) error {
		return j.SetResult("small-" + j.Args.Image)
	})

	j := runOne(w, c, Resize.New(ResizeArgs{Image: "cat.jpg"}, job.Tenant("acme"), job.High))
	fmt.Println(j.State, string(j.Result))
	// Output: succeeded "small-cat.jpg"
}

func ExampleWorker_Use() {
	nc, c, stop := connect()
	defer stop()

	w, err := worker.New(nc)
	check(err)
	w.Use(func(next worker.Handler) worker.Handler {
		return func(ctx context.Context, j *worker.Job[json.RawMessage]) error {
			err := next(ctx, j)
			fmt.Printf("%s, attempt %d: %v\n", j.Kind, j.Attempts, err)
			return err
		}
	})
	worker.Handle(w, Resize, func(_ context.Context, j *worker.Job[ResizeArgs]) error {
		if j.Attempts == 1 {
			return errors.New("the image store is busy")
		}
		return worker.Permanent(errors.New("not an image"))
	})

	j := runOne(w, c, Resize.New(ResizeArgs{Image: "notes.txt"}, job.Backoff(time.Millisecond, time.Second)))
	fmt.Println(j.State)
	// Output:
	// resize-image, attempt 1: the image store is busy
	// resize-image, attempt 2: not an image
	// dead
}

// runOne submits a job, and runs the worker until the job has finished.
func runOne(w *worker.Worker, c *client.Client, spec job.Spec) job.Job {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- w.Run(ctx) }()

	j, err := c.Submit(ctx, spec)
	check(err)
	j, err = c.Wait(ctx, j.ID)
	check(err)
	cancel()
	check(<-stopped)
	return j
}

// connect starts a node, as `ninesharp serve` does, and connects to it.
func connect() (nc *nats.Conn, c *client.Client, stop func()) {
	data, err := os.MkdirTemp("", "example")
	check(err)
	n, err := node.Start(context.Background(), node.Config{Listen: "127.0.0.1:0", NATSListen: "127.0.0.1:0", Data: data})
	check(err)

	nc, err = worker.Connect(n.NATSURL)
	check(err)
	c, err = client.New(n.URL)
	check(err)
	return nc, c, func() {
		nc.Close()
		check(errors.Join(n.Close(), os.RemoveAll(data)))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
