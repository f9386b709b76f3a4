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

// The demo keeps to a queue of its own, so that it never takes a real job or gives a real worker a made-up one.
const Queue = "demo"

const (
	demoSubmitEvery = 400 * time.Millisecond
	demoReportEvery = 5 * time.Second
	demoRoundEvery  = time.Minute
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
	handleDemoKinds(w)
	w.HandleDefault(func(_ context.Context, j *worker.Job[json.RawMessage]) error {
		fmt.Fprintf(out.Stdout, "demo: ran your %q job; see it at %s/ui/job?id=%d\n", j.Kind, n.URL, j.ID)
		return j.SetResult("Hello from the demo's worker.")
	})

	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return w.Run(ctx) })
	running.Go(func() error {
		if err := setStage(ctx, producer); err != nil && ctx.Err() == nil {
			log.Warn("the demo could not make its schedules and first jobs", "error", err)
		}
		trickle(ctx, producer, out, log)
		if err := clearStage(context.WithoutCancel(ctx), producer); err != nil {
			log.Warn("the demo could not delete its schedules", "error", err)
		}
		return nil
	})
	return running.Wait()
}

// trickle submits made-up jobs, and prints the counts between them, until ctx ends.
func trickle(ctx context.Context, producer *client.Client, out *output.Console, log *slog.Logger) {
	submit, round, report := time.Tick(demoSubmitEvery), time.Tick(demoRoundEvery), time.Tick(demoReportEvery)
	for order := demoFirstOrder; ctx.Err() == nil; {
		var err error
		select {
		case <-ctx.Done():
		case <-submit:
			_, err = producer.Submit(ctx, demoJob(order))
			order++
		case <-round:
			err = submitDemoJobs(ctx, producer, demoRound(order))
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
