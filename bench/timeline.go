package bench

import "time"

const timelineSamples = 200

// Sample is one slice of a run. In "enqueue" the backlog is the jobs accepted so
// far, a start is an accepted job, and lateness is the latency of its request.
type Sample struct {
	// Seconds is when the slice ends, from the start of the timed part.
	Seconds float64
	// Backlog is the number of jobs that were due by then and had not started.
	Backlog         int
	StartsPerSecond float64
	// LatenessP50 and LatenessP99 are in milliseconds, of the jobs that started in the slice.
	LatenessP50, LatenessP99 float64
}

// timeline sorts the events of a finished run into buckets of equal length.
type timeline struct {
	step    time.Duration
	buckets [timelineSamples]bucket
}

type bucket struct {
	backlogChange, starts int
	lateness              []int64
}

func newTimeline(length time.Duration) *timeline {
	return &timeline{step: max(length, 0)/timelineSamples + 1}
}

// bucket returns the first or the last bucket for a time outside the run.
func (t *timeline) bucket(at time.Duration) *bucket {
	return &t.buckets[min(max(at/t.step, 0), timelineSamples-1)]
}

func (t *timeline) addBacklog(at time.Duration, jobs int) { t.bucket(at).backlogChange += jobs }

func (t *timeline) addStarts(at time.Duration, jobs int, late time.Duration) {
	b := t.bucket(at)
	b.starts += jobs
	b.lateness = append(b.lateness, int64(late))
}

func (t *timeline) samples() []Sample {
	samples := make([]Sample, timelineSamples)
	backlog := 0
	for i, b := range t.buckets {
		backlog += b.backlogChange
		late := summarize(b.lateness)
		samples[i] = Sample{
			Seconds:         (time.Duration(i+1) * t.step).Seconds(),
			Backlog:         backlog,
			StartsPerSecond: float64(b.starts) / t.step.Seconds(),
			LatenessP50:     late.P50,
			LatenessP99:     late.P99,
		}
	}
	return samples
}

// timeline counts a job that never started as part of the backlog from the beginning.
func (r *recorder) timeline(origin time.Time, length time.Duration) []Sample {
	t := newTimeline(length)
	for i := range r.lateness {
		late := time.Duration(r.lateness[i].Load())
		if late == notStarted {
			t.addBacklog(0, 1)
			continue
		}
		due := time.UnixMilli(r.due[i].Load()).Sub(origin)
		t.addBacklog(due, 1)
		t.addBacklog(due+late, -1)
		t.addStarts(due+late, 1, late)
	}
	return t.samples()
}
