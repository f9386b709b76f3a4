// Package demo is the worker and the made-up jobs of ninesharp serve --demo.
package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/worker"
)

// Queue is the only one that the demo uses, so that it never takes a real job or gives a real worker a made-up one.
const Queue = "demo"

const (
	submitInterval   = 400 * time.Millisecond
	reportInterval   = 5 * time.Second
	longJobsInterval = time.Minute
)

// Run feeds and works the demo's queue through the public packages, as an application would.
func Run(ctx context.Context, n *node.Node, out *output.Console, log *slog.Logger) error {
	producer, err := n.Client()
	if err != nil {
		return err
	}
	conn, err := n.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	w, err := worker.New(conn, worker.Name("demo"), worker.Queues(Queue), worker.Namespace(n.Namespace()),
		worker.Concurrency(20), worker.Drain(2*time.Second), worker.Logger(log))
	if err != nil {
		return err
	}
	registerHandlers(w)
	w.HandleDefault(func(_ context.Context, j *worker.Job[json.RawMessage]) error {
		fmt.Fprintf(out.Stdout, "demo: ran your %q job; see it at %s/ui/job?id=%d\n", j.Kind, n.URL, j.ID)
		return j.SetResult("Hello from the demo's worker.")
	})

	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return w.Run(ctx) })
	running.Go(func() error {
		if err := seed(ctx, producer); err != nil && ctx.Err() == nil {
			log.Warn("the demo could not make its schedules and first jobs", "error", err)
		}
		submitSteadily(ctx, producer, out, log)
		if err := deleteSchedules(context.WithoutCancel(ctx), producer); err != nil {
			log.Warn("the demo could not delete its schedules", "error", err)
		}
		return nil
	})
	return running.Wait()
}

// submitSteadily submits made-up jobs, and prints the counts between them, until ctx ends.
func submitSteadily(ctx context.Context, producer *client.Client, out *output.Console, log *slog.Logger) {
	submitQuick := time.Tick(submitInterval)
	submitLong := time.Tick(longJobsInterval)
	report := time.Tick(reportInterval)
	order := firstOrder
	for ctx.Err() == nil {
		var err error
		select {
		case <-ctx.Done():
		case <-submitQuick:
			_, err = producer.Submit(ctx, quickJob(order))
			order++
		case <-submitLong:
			err = submitAll(ctx, producer, longJobs(order))
		case <-report:
			err = printCounts(ctx, producer, out)
		}
		if err != nil && ctx.Err() == nil {
			log.Warn("the demo's request failed", "error", err)
		}
	}
}

func printCounts(ctx context.Context, producer *client.Client, out *output.Console) error {
	stats, err := producer.Stats(ctx)
	if err != nil {
		return err
	}
	jobs := stats.Jobs
	fmt.Fprintf(out.Stdout, "demo: %d waiting, %d running, %d succeeded, %d dead\n", jobs.Waiting, jobs.Running, jobs.Succeeded, jobs.Dead)
	return nil
}
