package alerts

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/outage"
	"github.com/ninesharp/ninesharp/internal/retry"
	"github.com/ninesharp/ninesharp/internal/store/stats"
)

// message is what an alert says. The zero message means that all is well.
type message struct {
	text  string
	count int64
}

// watcher sends the alerts of one event. An event is either counted in Redis as it happens, and has
// describe, or it is a condition that holds for a while, and has check.
type watcher struct {
	event    stats.Event
	describe func(delta map[string]int64) message
	check    func(context.Context) (message, error)

	cfg         Config
	timing      timing
	hook        *webhook
	deliveryLog *outage.Log

	// undelivered is the last message that the webhook did not take. A condition's is sent even if it no longer holds.
	undelivered message
	// retryWait is the current backoff, or 0 if the last delivery worked.
	retryWait time.Duration
	// pendingResolve is set until Redis has been told how the last delivery went.
	pendingResolve func(context.Context) error
}

// Run polls until ctx ends.
func (w *watcher) Run(ctx context.Context) {
	outages := outage.New(w.cfg.Logger, "look for "+string(w.event))
	interval := w.timing.counterInterval
	if w.check != nil {
		interval = w.timing.conditionInterval
	}
	for {
		if err := w.poll(ctx); !errors.Is(err, job.ErrUnavailable) { // the node's other loops log an outage of Redis
			outages.Note(ctx, err)
		}
		if retry.Sleep(ctx, max(interval, w.retryWait)) != nil {
			return
		}
	}
}

// poll sends an alert if there is one to send and this node gets the claim.
func (w *watcher) poll(ctx context.Context) error {
	if err := w.resolve(ctx); err != nil {
		return err
	}
	var msg message
	if w.check != nil {
		current, err := w.check(ctx)
		if err != nil {
			return err
		}
		msg = cmp.Or(current, w.undelivered)
		if msg == (message{}) {
			return nil
		}
	}
	claim, err := stats.New(w.cfg.Store).ClaimAlert(ctx, w.event, claimLength)
	if err != nil {
		return err
	}
	if claim == nil { // nothing has happened, another node has the claim, or the quiet period is not over
		w.resetRetry()
		return nil
	}
	if w.describe != nil {
		msg = w.describe(claim.Delta)
	}
	w.deliver(ctx, claim, msg)
	return w.resolve(context.WithoutCancel(ctx))
}

func (w *watcher) deliver(ctx context.Context, claim *stats.AlertClaim, msg message) {
	err := w.hook.post(ctx, alert{Event: w.event, Text: w.cfg.Namespace + ": " + msg.text, Count: msg.count, At: job.Time{Time: claim.At}})
	w.deliveryLog.Note(ctx, err)
	delivered := err == nil
	quiet := w.timing.quietPeriod
	if delivered {
		w.resetRetry()
	} else {
		quiet = 0 // another node may try at once, while this one backs off
		w.undelivered = msg
		w.retryWait = min(max(w.timing.firstRetry, 2*w.retryWait), maxRetryWait)
	}
	w.pendingResolve = func(ctx context.Context) error {
		return stats.New(w.cfg.Store).ResolveAlert(ctx, claim, delivered, quiet)
	}
}

func (w *watcher) resetRetry() {
	w.undelivered = message{}
	w.retryWait = 0
}

// resolve ends the last claim, unless that has been done.
func (w *watcher) resolve(ctx context.Context) error {
	if w.pendingResolve == nil {
		return nil
	}
	if err := w.pendingResolve(ctx); err != nil {
		return err
	}
	w.pendingResolve = nil
	return nil
}
