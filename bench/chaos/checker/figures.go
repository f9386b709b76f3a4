package checker

import (
	"cmp"
	"slices"

	"github.com/ninesharp/ninesharp/api/job"
)

// Figures sum up a history.
type Figures struct {
	// Jobs counts those that were confirmed to a producer, or that the store or a worker has shown.
	// Each is Completed (it succeeded), Dead, Cancelled, Expired or Lost (gone, or never finished).
	Jobs      int `json:"jobs"`
	Completed int `json:"completed"`
	Dead      int `json:"dead"`
	Cancelled int `json:"cancelled"`
	Expired   int `json:"expired"`
	Lost      int `json:"lost"`
	// Unanswered counts the tries at a submit whose outcome the producer never learned.
	Unanswered int `json:"unanswered"`
	// Reruns follow a lease that ended with no report, as at-least-once allows. Duplicates began while
	// another lease was valid, or after the job had succeeded. Both count runs, as does Early.
	Reruns     int `json:"reruns"`
	Duplicates int `json:"duplicates"`
	Early      int `json:"early"`
	// Interrupted counts the reruns that follow a run on NATS. Only a fault causes those.
	Interrupted int `json:"interrupted"`
	// Seconds runs from the first job's creation until the last had finished.
	Seconds  float64  `json:"seconds"`
	Lateness Lateness `json:"lateness_ms"`
}

// Lateness is how long after their time jobs first started, in milliseconds.
type Lateness struct {
	P50 Millis `json:"p50"`
	P99 Millis `json:"p99"`
	Max Millis `json:"max"`
}

func (x *index) figures() (f Figures) {
	gone := map[int64]bool{}
	for _, s := range x.Submits {
		if s.Answer == Unknown {
			f.Unanswered++
		} else if s.Confirmed() && x.finals[s.Job] == nil {
			gone[s.Job] = true
		}
	}
	var late []Millis
	for id, runs := range x.runs {
		if x.finals[id] == nil {
			gone[id] = true
		}
		late = append(late, runs[0].Began-runs[0].RunAt)
		x.countRuns(&f, runs)
	}
	if slices.Sort(late); len(late) > 0 {
		f.Lateness = Lateness{P50: late[len(late)/2], P99: late[len(late)*99/100], Max: late[len(late)-1]}
	}

	states := map[job.State]int{}
	var first, last Millis
	for _, final := range x.finals {
		states[final.State]++
		first, last = min(cmp.Or(first, final.Created), final.Created), max(last, final.Finished)
	}
	f.Jobs, f.Seconds = len(x.finals)+len(gone), max(0, last.Sub(first).Seconds())
	f.Completed, f.Dead, f.Cancelled, f.Expired = states[job.Succeeded], states[job.Dead], states[job.Cancelled], states[job.Expired]
	f.Lost = f.Jobs - f.Completed - f.Dead - f.Cancelled - f.Expired
	return f
}

func (x *index) countRuns(f *Figures, runs []*Run) {
	for i, r := range runs {
		if x.earliness(r) > 0 {
			f.Early++
		}
		if i == 0 {
			continue
		}
		before, final := runs[i-1], x.finals[r.Job]
		switch end := x.ends[before.Lease]; {
		case r.Started < x.heldUntil(before) || final != nil && final.Winner == before.Lease:
			f.Duplicates++
		case end == nil || end.Outcome == job.OutcomeSucceeded:
			f.Reruns++
			if !before.HTTP {
				f.Interrupted++
			}
		}
	}
}
