package metrics

import "github.com/ninesharp/ninesharp/api/job"

// backlog is the state of the queues that share a label.
type backlog struct {
	jobs    map[job.State]int64
	due     int64
	oldest  float64
	paused  bool
	workers int
}

// backlogs gives labels to the first queues by name, and not to those that this node happened to see
// first, so that all nodes agree.
func backlogs(queues []job.QueueStatus, workers []job.WorkerStatus) map[string]*backlog {
	workersOf := map[string]int{}
	for _, w := range workers {
		for _, name := range w.Queues {
			workersOf[name]++
		}
	}
	all := map[string]*backlog{}
	for _, q := range append([]job.QueueStatus{{Name: other}}, queues...) {
		b := all[other]
		if len(all) <= mostQueues {
			b = &backlog{jobs: map[job.State]int64{}, paused: q.Paused}
			all[q.Name] = b
		}
		b.add(q.Stats)
		b.workers += workersOf[q.Name]
	}
	return all
}

func (b *backlog) add(s job.Stats) {
	b.jobs[job.Waiting] += s.Jobs.Waiting
	b.jobs[job.Running] += s.Jobs.Running
	b.jobs[job.Succeeded] += s.Jobs.Succeeded
	b.jobs[job.Dead] += s.Jobs.Dead
	b.jobs[job.Cancelled] += s.Jobs.Cancelled
	b.jobs[job.Expired] += s.Jobs.Expired
	b.due += s.Jobs.Due
	b.oldest = max(b.oldest, s.OldestDueSeconds)
}
