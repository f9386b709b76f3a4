// Package alerts tells a webhook when something needs a person. Every node looks, and a claim in
// Redis lets one of them speak.
package alerts

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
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

// pace holds the lengths of time, which tests shorten.
type pace struct {
	news, conditions time.Duration // between looks
	unattended       time.Duration // for which a queue must be seen so, since workers restart
	retry            time.Duration // after the first failed delivery
	quiet            time.Duration // after an alert
}

const (
	claimLength = 3 * postTimeout
	longestWait = time.Minute // between tries of a failing webhook
)

// Run sends alerts until ctx ends, and rides out any loss of Redis or of the webhook.
func Run(ctx context.Context, cfg Config) error {
	return run(ctx, cfg, pace{
		news: time.Second, conditions: 3 * time.Second, unattended: 15 * time.Second, retry: 2 * time.Second, quiet: 5 * time.Minute,
	})
}

func run(ctx context.Context, cfg Config, p pace) error {
	hook, err := newWebhook(cfg.URL)
	if err != nil {
		return err
	}
	posting := outage.New(cfg.Logger, "deliver alerts")
	c := &conditions{store: cfg.Store, patience: p.unattended}
	var running sync.WaitGroup
	for _, w := range []*watch{
		{event: stats.JobsDead, tell: tellDead},
		{event: stats.ScheduleSkipped, tell: tellSkipped},
		{event: stats.JobsFailing, look: c.failing},
		{event: stats.QueueUnattended, look: c.unattended},
		{event: stats.StoreFilling, look: c.filling},
	} {
		w.cfg, w.pace, w.hook, w.posting = cfg, p, hook, posting
		running.Go(func() { w.Run(ctx) })
	}
	running.Wait()
	return nil
}

// finding is what an alert says. The zero finding is that all is well.
type finding struct {
	text  string
	count int64
}

// watch sends the alerts of one event, which has either news in Redis to tell or a condition to look for.
type watch struct {
	event stats.Event
	tell  func(news map[string]int64) finding
	look  func(context.Context) (finding, error)

	cfg     Config
	pace    pace
	hook    *webhook
	posting *outage.Log

	// owed is a condition that the webhook has not taken, which is told even if it has passed.
	owed finding
	// wait is the present one between tries of the webhook.
	wait time.Duration
	// settle is set while Redis has not heard how the last delivery went.
	settle func(context.Context) error
}

// Run looks at intervals until ctx ends.
func (w *watch) Run(ctx context.Context) {
	looking := outage.New(w.cfg.Logger, "look for "+string(w.event))
	interval := w.pace.news
	if w.look != nil {
		interval = w.pace.conditions
	}
	for {
		if err := w.round(ctx); !errors.Is(err, job.ErrUnavailable) { // the node's other loops report an outage
			looking.Note(ctx, err)
		}
		select {
		case <-time.After(max(interval, w.wait)):
		case <-ctx.Done():
			return
		}
	}
}

func (w *watch) round(ctx context.Context) error {
	if err := w.settleUp(ctx); err != nil {
		return err
	}
	var found finding
	if w.look != nil {
		now, err := w.look(ctx)
		if found = cmp.Or(now, w.owed); err != nil || found == (finding{}) {
			return err
		}
	}
	claim, err := stats.New(w.cfg.Store).ClaimAlert(ctx, w.event, claimLength)
	if err != nil {
		return err
	}
	if claim == nil { // there is nothing to tell, or it is another node's turn
		w.owed, w.wait = finding{}, 0
		return nil
	}
	if w.tell != nil {
		found = w.tell(claim.Delta)
	}
	w.deliver(ctx, claim, found)
	return w.settleUp(context.WithoutCancel(ctx))
}

func (w *watch) deliver(ctx context.Context, claim *stats.AlertClaim, found finding) {
	err := w.hook.post(ctx, alert{w.event, w.cfg.Namespace + ": " + found.text, found.count, job.Time{Time: claim.At}})
	quiet := w.pace.quiet
	if w.posting.Note(ctx, err) {
		// Another node may have better luck at once. This one waits.
		quiet, w.owed, w.wait = 0, found, min(max(w.pace.retry, 2*w.wait), longestWait)
	} else {
		w.owed, w.wait = finding{}, 0
	}
	w.settle = func(ctx context.Context) error {
		return stats.New(w.cfg.Store).ResolveAlert(ctx, claim, err == nil, quiet)
	}
}

func (w *watch) settleUp(ctx context.Context) error {
	if w.settle != nil {
		if err := w.settle(ctx); err != nil {
			return err
		}
		w.settle = nil
	}
	return nil
}
