package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// silence is how long a JetStream worker, which reports every second or so, may go unheard and still count.
const silence = 10 * time.Second

// Explain returns why a waiting job has not started. A job in any other state has no reasons.
func (s *Store) Explain(ctx context.Context, id int64) ([]job.Reason, error) {
	reasons := []job.Reason{}
	answer, err := s.shardOf(id).read(ctx, "explain", spell(id))
	if status := answer.at(0).text(); status == "missing" {
		return nil, noSuchJob(id)
	} else if status != string(job.Waiting) {
		return reasons, err
	}
	workers, err := s.Workers(ctx)
	if err != nil {
		return nil, err
	}
	now, given := answer.at(1).time(), answer.at(3)
	tenant, queue, _ := parseLane(answer.at(2).text())
	give := func(code job.ReasonCode, figure reply) {
		reasons = append(reasons, job.Reason{Code: code, Text: reasonText(code, figure, tenant, queue, now)})
	}
	for i := range given.len() {
		give(job.ReasonCode(given.at(i).at(0).text()), given.at(i).at(1))
	}
	if !slices.ContainsFunc(workers, func(w job.WorkerStatus) bool {
		return slices.Contains(w.Queues, queue) && (w.Slots == nil || now.Sub(w.LastSeen.Time) < silence)
	}) {
		give(job.ReasonNoWorker, reply{})
	}
	if len(reasons) == 0 {
		give(job.ReasonBacklog, answer.at(4))
	}
	return reasons, nil
}

func reasonText(code job.ReasonCode, figure reply, tenant, queue string, now time.Time) string {
	switch code {
	case job.ReasonNotDue:
		return fmt.Sprintf("It is not due for another %s.", max(time.Second, figure.time().Sub(now).Round(time.Second)))
	case job.ReasonInLine:
		if figure.text() == "" {
			return "It waits for its schedule's earlier jobs to finish."
		}
		return fmt.Sprintf("It waits for job %d to finish, which is before it in its line.", parseNumber(figure.text()))
	case job.ReasonTenantPaused:
		return fmt.Sprintf("Tenant %q is paused.", tenant)
	case job.ReasonQueuePaused:
		return fmt.Sprintf("Queue %q is paused.", queue)
	case job.ReasonTenantCap:
		return fmt.Sprintf("Tenant %q is at its cap of %d running at once.", tenant, figure.int())
	case job.ReasonTenantRate:
		return fmt.Sprintf("Tenant %q is at its rate of %s a second.", tenant, figure.text())
	case job.ReasonQueueRate:
		return fmt.Sprintf("Queue %q is at its rate of %s a second.", queue, figure.text())
	case job.ReasonNoWorker:
		return fmt.Sprintf("No worker is reading queue %q.", queue)
	}
	if figure.int() == 0 {
		return "It is the next of its tenant, queue and priority, and waits for a free slot."
	}
	return fmt.Sprintf("It waits for a free slot, behind %d more of its tenant, queue and priority.", figure.int())
}
