package store

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/redisconn"
	"github.com/ninesharp/ninesharp/internal/retry"
)

// A worker serves every shard, so its calls go on without a shard whose primary is away. Only that shard's tenants wait.

// maxHeldWeight bounds the reports that a node holds for one shard. Past it, their workers wait.
const maxHeldWeight = 20_000 * itemWeight

// isPassedOver reports whether the shard is away while another is not.
func (sh *Shard) isPassedOver() bool {
	return sh.Away() && slices.ContainsFunc(sh.store.shards, func(other *Shard) bool { return !other.Away() })
}

func shardAway() error { return redisconn.Unavailable(errors.New("the primary of one shard is away")) }

// heldReports are those that workers have sent for a shard that is away. If the node stops first, their jobs run again.
type heldReports struct {
	mu      sync.Mutex
	reports []job.Report
	weight  int
}

// hold reports whether the node will deliver some reports when the shard is back.
func (sh *Shard) hold(reports []job.Report) bool {
	if len(reports) == 0 {
		return true
	}
	held := &sh.held
	held.mu.Lock()
	defer held.mu.Unlock()
	if held.weight > maxHeldWeight {
		return false
	}
	if len(held.reports) == 0 {
		sh.store.running.Go(sh.deliverHeld)
	}
	held.reports = append(held.reports, reports...)
	for _, report := range reports {
		held.weight += weighReport(report)
	}
	return true
}

// deliverHeld returns once no report is held, or the store is closed.
func (sh *Shard) deliverHeld() {
	for reports := sh.held.next(0); len(reports) > 0; {
		answers, err := sh.store.Finish(sh.store.closed, reports)
		if err == nil && !slices.ContainsFunc(answers, isUnavailable) {
			reports = sh.held.next(len(reports))
		} else if retry.Sleep(sh.store.closed, 100*time.Millisecond) != nil {
			return
		}
	}
}

func isUnavailable(err error) bool { return errors.Is(err, job.ErrUnavailable) }

// next drops the reports that have been delivered, and returns the next ones.
func (h *heldReports) next(delivered int) []job.Report {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, report := range h.reports[:delivered] {
		h.weight -= weighReport(report)
	}
	h.reports = slices.Delete(h.reports, 0, delivered)
	return slices.Clone(h.reports[:min(len(h.reports), job.MaxBatch)])
}
