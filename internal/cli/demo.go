package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/worker"
)

// The demo keeps to a queue of its own, so that it never takes a real job or gives a real worker a made-up one.
const demoQueue = "demo"

const (
	demoSubmitEvery = 400 * time.Millisecond
	demoReportEvery = 5 * time.Second
)

// demoArgs scripts what becomes of a made-up job.
type demoArgs struct {
	Order    int  `json:"order"`
	Failures int  `json:"failures,omitempty"` // attempts that fail before one succeeds
	Hopeless bool `json:"hopeless,omitempty"`
}

var (
	demoTenants = []string{"acme", "globex", "initech"}
	demoKinds   = []job.Kind[demoArgs]{
		job.Define[demoArgs]("send-receipt", job.Queue(demoQueue), job.High),
		job.Define[demoArgs]("resize-image", job.Queue(demoQueue)),
		job.Define[demoArgs]("send-reminder", job.Queue(demoQueue), job.Delay(10*time.Second)),
		job.Define[demoArgs]("rebuild-index", job.Queue(demoQueue), job.Low),
	}
)

// runDemo feeds and works the demo's queue through the public packages, as an application would.
func runDemo(ctx context.Context, n *node.Node, out *console, log *slog.Logger) error {
	producer, err := n.Client()
	if err != nil {
		return err
	}
	conn, err := n.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	w, err := worker.New(conn, worker.Name("demo"), worker.Queues(demoQueue), worker.Namespace(n.Namespace()),
		worker.Drain(2*time.Second), worker.Logger(log))
	if err != nil {
		return err
	}
	for _, kind := range demoKinds {
		worker.Handle(w, kind, pretendToWork)
	}
	w.HandleDefault(func(_ context.Context, j *worker.Job[json.RawMessage]) error {
		fmt.Fprintf(out.stdout, "demo: ran your %q job; see it at %s/v1/jobs/%d\n", j.Kind, n.URL, j.ID)
		return j.SetResult("Hello from the demo's worker.")
	})

	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return w.Run(ctx) })
	running.Go(func() error {
		trickle(ctx, producer, out, log)
		return nil
	})
	return running.Wait()
}

func pretendToWork(ctx context.Context, j *worker.Job[demoArgs]) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(100*time.Millisecond + rand.N(500*time.Millisecond)):
	}
	switch {
	case j.Args.Hopeless:
		return worker.Permanent(fmt.Errorf("order %d does not exist", j.Args.Order))
	case j.Attempts <= j.Args.Failures:
		return errors.New("the upstream service timed out")
	}
	return j.SetResult(map[string]int{"order": j.Args.Order})
}

// trickle submits made-up jobs, and prints the counts between them, until ctx ends.
func trickle(ctx context.Context, producer *client.Client, out *console, log *slog.Logger) {
	submit, report := time.Tick(demoSubmitEvery), time.Tick(demoReportEvery)
	for order := 1; ctx.Err() == nil; {
		var err error
		select {
		case <-ctx.Done():
		case <-submit:
			_, err = producer.Submit(ctx, demoJob(order))
			order++
		case <-report:
			err = printCounts(ctx, producer, out)
		}
		if err != nil && ctx.Err() == nil {
			log.Warn("the demo's request failed", "error", err)
		}
	}
}

// demoJob makes one job in five need a second attempt, and one in nineteen die.
func demoJob(order int) job.Spec {
	args := demoArgs{Order: order, Hopeless: order%19 == 3}
	if order%5 == 0 {
		args.Failures = 1
	}
	return demoKinds[order%len(demoKinds)].New(args, job.Tenant(demoTenants[order%len(demoTenants)]))
}

func printCounts(ctx context.Context, producer *client.Client, out *console) error {
	stats, err := producer.Stats(ctx)
	if err != nil {
		return err
	}
	jobs := stats.Jobs
	fmt.Fprintf(out.stdout, "demo: %d waiting, %d running, %d succeeded, %d dead\n", jobs.Waiting, jobs.Running, jobs.Succeeded, jobs.Dead)
	return nil
}
