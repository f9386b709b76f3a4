package stats

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// leastFailures is more than one job makes in five minutes under the default backoff.
const leastFailures = 10

// ring is a row of tallies in the first shard, each of a step of time, which are reused in turn.
type ring struct {
	name   string
	step   time.Duration
	length int
}

var (
	hourRing = ring{"hour", time.Minute, 60}
	dayRing  = ring{"day", 15 * time.Minute, 96}

	// These count attempts by kind.
	succeededRing = ring{"succeeded", time.Minute, 5}
	failedRing    = ring{"failed", time.Minute, 5}
	deadRing      = ring{"dead", time.Minute, 5}
)

func (r ring) appendTo(args []any) []any {
	return append(args, r.name, r.step.Milliseconds(), r.length)
}

// History returns what all nodes have added with AddCounters.
func (s Service) History(ctx context.Context, span job.Span) (job.History, error) {
	r := hourRing
	if span == job.LastDay {
		r = dayRing
	}
	now, rings, err := s.readRings(ctx, r, succeededRing, failedRing, deadRing)
	if err != nil {
		return job.History{}, err
	}
	history := job.History{Span: span, Step: job.Duration(r.step), Failing: failingKinds(rings[1], rings[2], rings[3])}
	for i, tally := range rings[0] {
		history.Points = append(history.Points, pointOf(now.Truncate(r.step).Add(time.Duration(i+1-r.length)*r.step), sumCounts(tally)))
	}
	return history, nil
}

// Failing returns a History's failing kinds alone.
func (s Service) Failing(ctx context.Context) ([]job.FailingKind, error) {
	_, rings, err := s.readRings(ctx, succeededRing, failedRing, deadRing)
	return failingKinds(rings[0], rings[1], rings[2]), err
}

// readRings returns Redis's time, and each ring's tallies from the oldest on.
func (s Service) readRings(ctx context.Context, rings ...ring) (time.Time, [][]codec.Reply, error) {
	args, tallies := []any{len(rings)}, make([][]codec.Reply, len(rings))
	for _, r := range rings {
		args = r.appendTo(args)
	}
	answer, err := s.store.Shards()[0].Run(ctx, "query/read_history", args...)
	for i, r := range rings {
		for k := range r.length {
			tallies[i] = append(tallies[i], answer.At(1).At(i).At(k))
		}
	}
	return answer.At(0).Time(), tallies, err
}

func pointOf(at time.Time, t counts) job.HistoryPoint {
	point := job.HistoryPoint{
		At: job.Time{Time: at}, Succeeded: t[succeededName], Failed: t[failedName], Dead: t[deadName], ExpiredLeases: t[expiredName],
	}
	buckets := map[int64]int64{}
	for name, jobs := range t {
		if top, err := strconv.ParseInt(name, 10, 64); err == nil {
			buckets[top] = jobs
			point.Started += jobs
		}
	}
	tops := slices.Sorted(maps.Keys(buckets))
	percentile := func(percent int64) int64 {
		var below int64
		for _, top := range tops {
			if below += buckets[top]; 100*below >= percent*point.Started {
				return min(top, t[peakName])
			}
		}
		return 0
	}
	point.Lateness = job.Lateness{P50: percentile(50), P99: percentile(99), Max: t[peakName]}
	return point
}

func failingKinds(succeeded, failed, dead []codec.Reply) []job.FailingKind {
	successes, deaths, failing := sumCounts(succeeded...), sumCounts(dead...), []job.FailingKind{}
	for kind, failures := range sumCounts(failed...) {
		// A kind with no successes to its name may have them among the rest.
		if kind != Rest && failures >= leastFailures && failures > cmp.Or(successes[kind], successes[Rest]) {
			failing = append(failing, job.FailingKind{Kind: kind, Succeeded: successes[kind], Failed: failures, Dead: deaths[kind]})
		}
	}
	slices.SortFunc(failing, func(a, b job.FailingKind) int {
		return cmp.Or(cmp.Compare(b.Failed, a.Failed), strings.Compare(a.Kind, b.Kind))
	})
	return failing
}
