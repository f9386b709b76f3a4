package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// silence is how long a JetStream worker, which reports every second or so, may go unheard and still count.
const silence = 10 * time.Second

// Explain returns why a waiting job has not started. A job in any other state has no reasons.
func (s *Store) Explain(ctx context.Context, id int64) ([]job.Reason, error) {
	reasons := []job.Reason{}
	answer, err := s.ShardOf(id).Run(ctx, "query/explain_job", codec.EncodeID(id))
	if status := answer.At(0).Text(); status == "missing" {
		return nil, noSuchJob(id)
	} else if status != string(job.Waiting) {
		return reasons, err
	}
	workers, err := s.Workers(ctx)
	if err != nil {
		return nil, err
	}
	now, given := answer.At(1).Time(), answer.At(3)
	tenant, queue, _ := codec.ParseLane(answer.At(2).Text())
	give := func(code job.ReasonCode, figure codec.Reply) {
		reasons = append(reasons, job.Reason{Code: code, Text: reasonText(code, figure, tenant, queue, now)})
	}
	for i := range given.Len() {
		give(job.ReasonCode(given.At(i).At(0).Text()), given.At(i).At(1))
	}
	if !slices.ContainsFunc(workers, func(w job.WorkerStatus) bool {
		return slices.Contains(w.Queues, queue) && (w.Slots == nil || now.Sub(w.LastSeen.Time) < silence)
	}) {
		give(job.ReasonNoWorker, codec.Reply{})
	}
	if len(reasons) == 0 {
		give(job.ReasonBacklog, answer.At(4))
	}
	return reasons, nil
}

func reasonText(code job.ReasonCode, figure codec.Reply, tenant, queue string, now time.Time) string {
	switch code {
	case job.ReasonNotDue:
		return fmt.Sprintf("It is not due for another %s.", max(time.Second, figure.Time().Sub(now).Round(time.Second)))
	case job.ReasonInLine:
		if figure.Text() == "" {
			return "It waits for its schedule's earlier jobs to finish."
		}
		return fmt.Sprintf("It waits for job %d to finish, which is before it in its line.", codec.ParseID(figure.Text()))
	case job.ReasonTenantPaused:
		return fmt.Sprintf("Tenant %q is paused.", tenant)
	case job.ReasonQueuePaused:
		return fmt.Sprintf("Queue %q is paused.", queue)
	case job.ReasonTenantCap:
		return fmt.Sprintf("Tenant %q is at its cap of %d running at once.", tenant, figure.Int())
	case job.ReasonTenantRate:
		return fmt.Sprintf("Tenant %q is at its rate of %s a second.", tenant, figure.Text())
	case job.ReasonQueueRate:
		return fmt.Sprintf("Queue %q is at its rate of %s a second.", queue, figure.Text())
	case job.ReasonNoWorker:
		return fmt.Sprintf("No worker is reading queue %q.", queue)
	}
	if figure.Int() == 0 {
		return "It is the next of its tenant, queue and priority, and waits for a free slot."
	}
	return fmt.Sprintf("It waits for a free slot, behind %d more of its tenant, queue and priority.", figure.Int())
}
