package checker

import (
	"maps"
	"slices"
	"time"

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

func (x *index) figures() Figures {
	states := countStates(slices.Collect(maps.Values(x.finals)))
	f := Figures{
		Jobs:      len(x.finals) + x.countGone(),
		Completed: int(states.Succeeded),
		Dead:      int(states.Dead),
		Cancelled: int(states.Cancelled),
		Expired:   int(states.Expired),
		Seconds:   x.length().Seconds(),
		Lateness:  x.lateness(),
	}
	f.Lost = f.Jobs - f.Completed - f.Dead - f.Cancelled - f.Expired
	for _, s := range x.Submits {
		if s.Answer == Unknown {
			f.Unanswered++
		}
	}
	for _, runs := range x.runs {
		x.countRuns(&f, runs)
	}
	return f
}

// countGone counts the jobs that were confirmed or ran, and that the store no longer has.
func (x *index) countGone() int {
	gone := map[int64]bool{}
	for _, s := range x.Submits {
		if s.Confirmed() && x.finals[s.Job] == nil {
			gone[s.Job] = true
		}
	}
	for id := range x.runs {
		if x.finals[id] == nil {
			gone[id] = true
		}
	}
	return len(gone)
}

func (x *index) length() time.Duration {
	first, last := never, Millis(0)
	for _, f := range x.finals {
		first = min(first, f.Created)
		last = max(last, f.Finished)
	}
	if last < first {
		return 0
	}
	return last.Sub(first)
}

func (x *index) lateness() Lateness {
	var late []Millis
	for _, runs := range x.runs {
		late = append(late, runs[0].Began-runs[0].RunAt)
	}
	if len(late) == 0 {
		return Lateness{}
	}
	slices.Sort(late)
	return Lateness{P50: late[len(late)/2], P99: late[len(late)*99/100], Max: late[len(late)-1]}
}

// countRuns adds one job's runs to the figures.
func (x *index) countRuns(f *Figures, runs []*Run) {
	for i, r := range runs {
		if x.earliness(r) > 0 {
			f.Early++
		}
		if i == 0 {
			continue
		}
		previous := runs[i-1]
		end := x.ends[previous.Lease]
		switch {
		case r.Started < x.heldUntil(previous) || x.won(r.Job, previous.Lease):
			f.Duplicates++
		case end == nil || end.Outcome == job.OutcomeSucceeded: // neither a failure nor a snooze explains this run
			f.Reruns++
			if !previous.HTTP {
				f.Interrupted++
			}
		}
	}
}
