package bench

import (
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"time"
)

// notStarted stands in for the lateness of a job that has not run.
const notStarted = math.MinInt64

// recorder counts runs as the handlers see them. It takes no lock and allocates nothing per job.
type recorder struct {
	lateness                   []atomic.Int64 // of each job's first run, in nanoseconds
	due                        []atomic.Int64 // of each job that has run, in Unix milliseconds
	duplicates, early, altered atomic.Int64

	handled    atomic.Int64  // first runs that have ended
	allHandled chan struct{} // closed when that is every job

	jitter    time.Duration
	abandoned atomic.Bool     // set if the jobs are not measured, and so skip their work
	crashes   *crashTracker   // nil unless jobs kill their workers
	onStart   func(index int) // if set, is called at each job's first run
}

func newRecorder(jobs int) *recorder {
	r := &recorder{lateness: make([]atomic.Int64, jobs), due: make([]atomic.Int64, jobs), allHandled: make(chan struct{})}
	for i := range r.lateness {
		r.lateness[i].Store(notStarted)
	}
	return r
}

// newRecorder returns a recorder that suits the scenario, and leaves its arrays out of the heap's peak.
func (r *run) newRecorder(jobs int) *recorder {
	rec := newRecorder(jobs)
	rec.jitter = r.cfg.Jitter
	if r.cfg.Every > 0 {
		rec.crashes = newCrashTracker(jobs, r.cfg.Every)
	}
	r.heap.Exclude(rec.bytes())
	// What is excluded must stay alive, even if its load is abandoned.
	r.onClose(func() error { runtime.KeepAlive(rec); return nil })
	return rec
}

func (r *recorder) jobs() int { return len(r.lateness) }

func (r *recorder) bytes() int64 {
	words := len(r.lateness) + len(r.due)
	if r.crashes != nil {
		words += len(r.crashes.ranOn)
	}
	return 8 * int64(words)
}

// start notes that a run began, and reports whether it is the job's first. If so, call end after it.
// The index is -1 for a job that is not the recorder's.
func (r *recorder) start(rawPayload []byte, runAt, now time.Time) (index int, first bool) {
	id, due, ok := scanPayload(rawPayload)
	if !ok {
		r.altered.Add(1)
		return -1, false
	}
	if r.jitter > 0 {
		// Only the store knows the job's jitter, and it is believed only within the range that was asked for.
		due = due.Add(min(max(runAt.Sub(due), 0), r.jitter))
	}
	late := now.Sub(due)
	if late < 0 {
		r.early.Add(1)
	}
	if id >= int64(r.jobs()) {
		// If it is early, it is one of the jobs for later. Otherwise nobody submitted it.
		if late >= 0 {
			r.altered.Add(1)
		}
		return -1, false
	}
	index = int(id)
	if !r.lateness[index].CompareAndSwap(notStarted, int64(late)) {
		r.duplicates.Add(1)
		return index, false
	}
	r.due[index].Store(due.UnixMilli())
	if r.onStart != nil {
		r.onStart(index)
	}
	return index, true
}

func (r *recorder) end() {
	if r.handled.Add(1) == int64(r.jobs()) {
		close(r.allHandled)
	}
}

// fill sets the result's counts and lateness, given how many jobs Redis records as succeeded.
func (r *recorder) fill(res *Result, succeeded int) {
	res.Completed = min(succeeded, int(r.handled.Load()))
	res.Lost = r.jobs() - res.Completed
	res.Duplicates = int(r.duplicates.Load())
	res.Early = int(r.early.Load())
	res.Altered = int(r.altered.Load())
	res.Lateness = summarize(r.latenessOf(0, r.jobs()))
	if r.crashes != nil {
		r.crashes.fill(res)
	}
}

// latenessOf returns the lateness of each job in a range of indexes, leaving out those that have not started.
func (r *recorder) latenessOf(first, count int) []int64 {
	late := make([]int64, 0, count)
	for i := first; i < first+count; i++ {
		if l := r.lateness[i].Load(); l != notStarted {
			late = append(late, l)
		}
	}
	return late
}

// summarize sorts nanoseconds and takes their percentiles by nearest rank.
func summarize(late []int64) Lateness {
	if len(late) == 0 {
		return Lateness{}
	}
	slices.Sort(late)
	percentile := func(p int) float64 {
		rank := max(1, (len(late)*p+99)/100)
		return round(float64(late[rank-1])/float64(time.Millisecond), 2)
	}
	return Lateness{Min: percentile(0), P50: percentile(50), P99: percentile(99), Max: percentile(100)}
}
