package bench

import (
	"time"
)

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

// timeline sorts a run's events into slices of equal length, once it is over.
type timeline struct {
	step   time.Duration
	slices [timelineSamples]struct {
		growth, starts int
		late           []int64
	}
}

func newTimeline(length time.Duration) *timeline {
	return &timeline{step: max(length, 0)/timelineSamples + 1}
}

func (t *timeline) index(at time.Duration) int { return int(min(max(at/t.step, 0), timelineSamples-1)) }

// grow adds to the backlog.
func (t *timeline) grow(at time.Duration, jobs int) { t.slices[t.index(at)].growth += jobs }

func (t *timeline) start(at time.Duration, jobs int, late time.Duration) {
	slice := &t.slices[t.index(at)]
	slice.starts += jobs
	slice.late = append(slice.late, int64(late))
}

func (t *timeline) samples() []Sample {
	samples, backlog := make([]Sample, timelineSamples), 0
	for i, slice := range t.slices {
		backlog += slice.growth
		late := summarize(slice.late)
		samples[i] = Sample{
			Seconds: (time.Duration(i+1) * t.step).Seconds(), Backlog: backlog,
			StartsPerSecond: float64(slice.starts) / t.step.Seconds(),
			LatenessP50:     late.P50, LatenessP99: late.P99,
		}
	}
	return samples
}

// timeline takes a job that never started to have been due from the origin.
func (r *recorder) timeline(origin time.Time, length time.Duration) []Sample {
	t := newTimeline(length)
	for i := range r.lateness {
		late := time.Duration(r.lateness[i].Load())
		if late == notStarted {
			t.grow(0, 1)
			continue
		}
		due := time.UnixMilli(r.due[i].Load()).Sub(origin)
		t.grow(due, 1)
		t.grow(due+late, -1)
		t.start(due+late, 1, late)
	}
	return t.samples()
}
