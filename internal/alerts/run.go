// Package alerts posts to a webhook when something needs attention. Every node checks for each event,
// and a claim in Redis makes sure that only one of them sends the alert.
package alerts

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/internal/outage"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/stats"
)

// Config is what alerts are made from, and where they go.
type Config struct {
	Store *store.Store
	URL   string
	// Namespace starts each text, to tell deployments apart.
	Namespace string
	Logger    *slog.Logger
}

// timing holds the intervals, so that tests can shorten them.
type timing struct {
	counterInterval   time.Duration // between polls of an event that is counted in Redis
	conditionInterval time.Duration // between checks of a condition
	unattendedFor     time.Duration // how long a queue must be without workers, since workers restart
	firstRetry        time.Duration // after a failed delivery; it doubles up to maxRetryWait
	quietPeriod       time.Duration // between two alerts of one event
}

const (
	claimLength  = 3 * postTimeout
	maxRetryWait = time.Minute
)

// Run sends alerts until ctx ends. It survives any outage of Redis or of the webhook.
func Run(ctx context.Context, cfg Config) error {
	return run(ctx, cfg, timing{
		counterInterval:   time.Second,
		conditionInterval: 3 * time.Second,
		unattendedFor:     15 * time.Second,
		firstRetry:        2 * time.Second,
		quietPeriod:       5 * time.Minute,
	})
}

func run(ctx context.Context, cfg Config, t timing) error {
	hook, err := newWebhook(cfg.URL)
	if err != nil {
		return err
	}
	deliveryLog := outage.New(cfg.Logger, "deliver alerts")
	c := &conditions{store: cfg.Store, unattendedFor: t.unattendedFor}
	watchers := []*watcher{
		{event: stats.JobsDead, describe: describeDead},
		{event: stats.ScheduleSkipped, describe: describeSkipped},
		{event: stats.JobsFailing, check: c.failing},
		{event: stats.QueueUnattended, check: c.unattended},
		{event: stats.StoreFilling, check: c.filling},
	}
	var running sync.WaitGroup
	for _, w := range watchers {
		w.cfg = cfg
		w.timing = t
		w.hook = hook
		w.deliveryLog = deliveryLog
		running.Go(func() { w.Run(ctx) })
	}
	running.Wait()
	return nil
}
