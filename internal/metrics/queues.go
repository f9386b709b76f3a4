package metrics

import "github.com/ninesharp/ninesharp/api/job"

// queueGauges holds the gauges of one label: one queue, or the sum of those under otherLabel.
type queueGauges struct {
	jobs    map[job.State]int64
	due     int64
	oldest  float64
	paused  bool
	workers int
}

// gaugesByLabel gives labels to the first queues by name, and not to those that this node happened to see
// first, so that all nodes agree.
func gaugesByLabel(queues []job.QueueStatus, workers []job.WorkerStatus) map[string]*queueGauges {
	workersOf := map[string]int{}
	for _, w := range workers {
		for _, name := range w.Queues {
			workersOf[name]++
		}
	}
	other := newQueueGauges(false)
	other.add(job.Stats{}) // so that it has every state, even with no queue in it
	byLabel := map[string]*queueGauges{otherLabel: other}
	for i, q := range queues {
		g := other
		if i < maxQueueLabels {
			g = newQueueGauges(q.Paused)
			byLabel[q.Name] = g
		}
		g.add(q.Stats)
		g.workers += workersOf[q.Name]
	}
	return byLabel
}

func newQueueGauges(paused bool) *queueGauges {
	return &queueGauges{jobs: map[job.State]int64{}, paused: paused}
}

func (g *queueGauges) add(s job.Stats) {
	g.jobs[job.Waiting] += s.Jobs.Waiting
	g.jobs[job.Running] += s.Jobs.Running
	g.jobs[job.Succeeded] += s.Jobs.Succeeded
	g.jobs[job.Dead] += s.Jobs.Dead
	g.jobs[job.Cancelled] += s.Jobs.Cancelled
	g.jobs[job.Expired] += s.Jobs.Expired
	g.due += s.Jobs.Due
	g.oldest = max(g.oldest, s.OldestDueSeconds)
}
