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
	abandoned atomic.Bool     // the jobs are only being run off
	crashes   *crashes        // nil unless jobs kill their workers
	onStart   func(index int) // if set, hears of each job's first run
}

func newRecorder(jobs int) *recorder {
	r := &recorder{lateness: make([]atomic.Int64, jobs), due: make([]atomic.Int64, jobs), allHandled: make(chan struct{})}
	for i := range r.lateness {
		r.lateness[i].Store(notStarted)
	}
	return r
}

// newRecorder returns a recorder that suits the scenario, and leaves its arrays out of the heap's peak.
func (r *rig) newRecorder(jobs int) *recorder {
	rec := newRecorder(jobs)
	rec.jitter = r.cfg.Jitter
	if r.cfg.Every > 0 {
		rec.crashes = newCrashes(jobs, r.cfg.Every)
	}
	r.heap.own.Add(rec.bytes()) // those of an abandoned load stay alive too
	r.onClose(func() error { runtime.KeepAlive(rec); return nil })
	return rec
}

func (r *recorder) bytes() int64 {
	words := len(r.lateness) + len(r.due)
	if r.crashes != nil {
		words += len(r.crashes.ranOn)
	}
	return 8 * int64(words)
}

// start notes that a run began, and reports whether it is the job's first. If so, call end after it.
// The index is -1 for a job that is not the recorder's. runAt is believed only within the jitter.
func (r *recorder) start(rawPayload []byte, runAt, now time.Time) (index int, first bool) {
	id, due, ok := scanPayload(rawPayload)
	if r.jitter > 0 {
		due = due.Add(min(max(runAt.Sub(due), 0), r.jitter))
	}
	late := now.Sub(due)
	if ok && late < 0 {
		r.early.Add(1)
	}
	if !ok || id >= int64(len(r.lateness)) {
		if !ok || late >= 0 { // or else it is one of the jobs for later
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
	if r.handled.Add(1) == int64(len(r.lateness)) {
		close(r.allHandled)
	}
}

// tally fills in the counts and the lateness, given how many jobs Redis records as succeeded.
func (r *recorder) tally(res *Result, succeeded int) {
	res.Completed = min(succeeded, int(r.handled.Load()))
	res.Lost = len(r.lateness) - res.Completed
	res.Duplicates = int(r.duplicates.Load())
	res.Early = int(r.early.Load())
	res.Altered = int(r.altered.Load())
	res.Lateness = summarize(r.started(0, len(r.lateness)))
	if r.crashes != nil {
		r.crashes.tally(res)
	}
}

// started returns the lateness of those that have started, of count jobs from first on.
func (r *recorder) started(first, count int) []int64 {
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
