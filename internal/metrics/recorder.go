// Package metrics counts what a node does. It shows the counts to Prometheus, and adds them to the
// history that all nodes share. docs/monitoring.md lists the metrics.
package metrics

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/outage"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/stats"
)

const (
	shareEvery = time.Second

	// The first so many queues, and pairs of a queue and a kind, get labels. The rest are other.
	mostQueues, mostKinds = 100, 200
	other                 = "(other)"
)

// Recorder is a store's observer.
type Recorder struct {
	store *store.Store
	log   *slog.Logger

	mu      sync.Mutex
	tally   stats.Counters
	queues  map[string]*queueSeries
	kinds   map[kindLabels]*kindSeries
	skipped uint64
}

type queueSeries struct {
	label    string
	lateness histogram
}

type kindLabels struct{ queue, kind string }

type kindSeries struct {
	outcomes map[job.Outcome]uint64
	died     uint64
	runTime  histogram
}

// NewRecorder returns a recorder that observes a store, which nothing may be using yet.
func NewRecorder(jobs *store.Store, log *slog.Logger) *Recorder {
	r := &Recorder{store: jobs, log: log, queues: map[string]*queueSeries{}, kinds: map[kindLabels]*kindSeries{}}
	r.queue(other) // so that every metric exists from the start
	r.kind(other, other)
	jobs.Observe(r)
	return r
}

// Started implements store.Observer.
func (r *Recorder) Started(queue string, late time.Duration, jobs int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.Started(queue, late, jobs)
	r.queue(queue).lateness.observe(late, jobs)
}

// Ended implements store.Observer.
func (r *Recorder) Ended(e store.Ended) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.Ended(e)
	series := r.kind(e.Queue, e.Kind)
	series.outcomes[e.Outcome] += uint64(e.Jobs)
	series.runTime.observe(e.Took, e.Jobs)
	if e.Dead {
		series.died += uint64(e.Jobs)
	}
}

// Skipped implements store.Observer.
func (r *Recorder) Skipped(schedule store.ScheduleName, occasions int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.Skipped(schedule, occasions)
	r.skipped += uint64(occasions)
}

func (r *Recorder) queue(name string) *queueSeries {
	if series := r.queues[name]; series != nil {
		return series
	}
	if len(r.queues) > mostQueues {
		return r.queues[other]
	}
	series := &queueSeries{label: strings.Clone(name)}
	r.queues[series.label] = series
	return series
}

func (r *Recorder) kind(queue, kind string) *kindSeries {
	if series := r.kinds[kindLabels{queue, kind}]; series != nil {
		return series
	}
	labels := kindLabels{r.queue(queue).label, kind}
	if r.kinds[labels] == nil && len(r.kinds) > mostKinds {
		labels.kind = other
	}
	if r.kinds[labels] == nil {
		labels.kind = strings.Clone(labels.kind)
		r.kinds[labels] = &kindSeries{outcomes: map[job.Outcome]uint64{}}
	}
	return r.kinds[labels]
}

// Run adds the counts to Redis every second, and once more as ctx ends. It keeps them through an outage.
func (r *Recorder) Run(ctx context.Context) error {
	sharing := outage.New(r.log, "record the history")
	var unsent stats.Counters
	for {
		select {
		case <-time.After(shareEvery):
			sharing.Note(ctx, r.share(ctx, &unsent))
		case <-ctx.Done():
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), shareEvery)
			defer cancel()
			_ = r.share(last, &unsent) // there is no later to try in
			return nil
		}
	}
}

// share sends what an earlier call left unsent, and then what has been counted since.
func (r *Recorder) share(ctx context.Context, unsent *stats.Counters) error {
	if err := stats.New(r.store).AddCounters(ctx, unsent); err != nil {
		return err
	}
	r.mu.Lock()
	*unsent, r.tally = r.tally, stats.Counters{}
	r.mu.Unlock()
	return stats.New(r.store).AddCounters(ctx, unsent)
}
