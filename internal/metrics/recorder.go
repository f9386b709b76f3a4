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
	"github.com/ninesharp/ninesharp/internal/retry"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/stats"
)

const (
	flushEvery = time.Second

	// Only this many queues, and this many pairs of a queue and a kind, get labels. The rest share otherLabel.
	maxQueueLabels = 100
	maxKindLabels  = 200
	otherLabel     = "(other)"
)

// Recorder counts the events of a store, as its store.Observer.
type Recorder struct {
	store *store.Store
	log   *slog.Logger

	mu       sync.Mutex
	counters stats.Counters // not yet flushed to Redis
	queues   map[string]*queueSeries
	kinds    map[kindLabels]*kindSeries
	skipped  uint64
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

// NewRecorder returns a recorder that observes a store. Call it before anything uses the store.
func NewRecorder(st *store.Store, log *slog.Logger) *Recorder {
	r := &Recorder{store: st, log: log, queues: map[string]*queueSeries{}, kinds: map[kindLabels]*kindSeries{}}
	r.queue(otherLabel) // so that every metric exists from the start
	r.kind(otherLabel, otherLabel)
	st.Observe(r)
	return r
}

// Started implements store.Observer.
func (r *Recorder) Started(queue string, late time.Duration, jobs int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counters.Started(queue, late, jobs)
	r.queue(queue).lateness.observe(late, jobs)
}

// Ended implements store.Observer.
func (r *Recorder) Ended(e store.Ended) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counters.Ended(e)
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
	r.counters.Skipped(schedule, occasions)
	r.skipped += uint64(occasions)
}

// queue returns a queue's series, and makes it if there is room. A name is cloned, so that it does not
// keep the reply that it is part of in memory.
func (r *Recorder) queue(name string) *queueSeries {
	if series := r.queues[name]; series != nil {
		return series
	}
	if len(r.queues) > maxQueueLabels {
		return r.queues[otherLabel]
	}
	series := &queueSeries{label: strings.Clone(name)}
	r.queues[series.label] = series
	return series
}

// kind is queue for a pair of a queue and a kind.
func (r *Recorder) kind(queue, kind string) *kindSeries {
	if series := r.kinds[kindLabels{queue, kind}]; series != nil {
		return series
	}
	labels := kindLabels{r.queue(queue).label, kind}
	if r.kinds[labels] == nil && len(r.kinds) > maxKindLabels {
		labels.kind = otherLabel
	}
	if r.kinds[labels] == nil {
		labels.kind = strings.Clone(labels.kind)
		r.kinds[labels] = &kindSeries{outcomes: map[job.Outcome]uint64{}}
	}
	return r.kinds[labels]
}

// Run adds the counts to Redis every second, and once more as ctx ends. It keeps them through an outage.
func (r *Recorder) Run(ctx context.Context) error {
	outages := outage.New(r.log, "record the history")
	var unsent stats.Counters
	for retry.Sleep(ctx, flushEvery) == nil {
		outages.Note(ctx, r.flush(ctx, &unsent))
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushEvery)
	defer cancel()
	_ = r.flush(last, &unsent) // if this fails, the last counts are lost
	return nil
}

// flush sends what an earlier call left unsent, and then what has been counted since.
func (r *Recorder) flush(ctx context.Context, unsent *stats.Counters) error {
	if err := stats.New(r.store).AddCounters(ctx, unsent); err != nil {
		return err
	}
	r.mu.Lock()
	*unsent = r.counters
	r.counters = stats.Counters{}
	r.mu.Unlock()
	return stats.New(r.store).AddCounters(ctx, unsent)
}
