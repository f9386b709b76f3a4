package bench

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/retry"
)

// eraseTimeout is how long a deployment may go without erasing any job.
const eraseTimeout = time.Minute

// startRemote points the run at a deployment, with a queue and tenants that nobody else uses.
func (r *run) startRemote(ctx context.Context) error {
	r.queue = "bench-" + strings.ToLower(rand.Text()[:10])
	r.suffix = "-" + r.queue
	r.natsURL = r.cfg.NATS
	if err := r.addNode(r.cfg.Server); err != nil {
		return &ConfigError{"server", "a node's address, such as http://127.0.0.1:8900"}
	}
	if err := r.clients[0].Ready(ctx); err != nil {
		return fmt.Errorf("reaching the deployment: %w", err)
	}
	// Deleting a tenant that has no jobs shows, before anything is loaded, that the token will be able to clean up.
	if err := r.clients[0].DeleteTenant(ctx, "probe"+r.suffix); err != nil {
		return fmt.Errorf("checking that the run can erase its tenants: %w", err)
	}
	r.onClose(func() error {
		if err := r.erase(context.WithoutCancel(ctx)); err != nil {
			return fmt.Errorf("cleaning up: jobs may be left in queue %s, in tenants whose names end in %s: %w", r.queue, r.suffix, err)
		}
		return nil
	})
	return nil
}

// erase deletes the run's tenants, waits until nothing of them is left, and clears the queue's settings.
func (r *run) erase(ctx context.Context) error {
	var tenants []string
	for i := range r.cfg.Tenants {
		tenants = append(tenants, tenantName(i)+r.suffix)
	}
	if r.cfg.is("fairness") {
		tenants = append(tenants, floodTenant+r.suffix)
	}
	for _, tenant := range tenants {
		if err := r.clients[0].DeleteTenant(ctx, tenant); err != nil {
			return err
		}
	}
	if r.cfg.Schedules > 0 {
		if err := r.awaitNoSchedules(ctx, tenants); err != nil {
			return err
		}
	}
	if err := r.awaitNoJobs(ctx); err != nil {
		return err
	}
	if r.cfg.is("fairness") { // the one scenario that pauses its queue
		_, err := r.clients[0].ChangeQueue(ctx, r.queue, job.QueueChange{Paused: job.Set(false)})
		return err
	}
	return nil
}

func (r *run) awaitNoJobs(ctx context.Context) error {
	watch := newStallWatch(eraseTimeout)
	total := 0
	for {
		c, err := r.counts(ctx)
		if err != nil {
			return err
		}
		left := int(c.Waiting + c.Running + c.Succeeded + c.Dead + c.Cancelled + c.Expired)
		if left == 0 {
			return nil
		}
		total = max(total, left)
		r.cfg.Progress("cleaning up", total-left, total)
		if watch.stalled(total - left) {
			return fmt.Errorf("the deployment stopped erasing with %d to go", left)
		}
		if err := retry.Sleep(ctx, progressEvery); err != nil {
			return err
		}
	}
}

func (r *run) awaitNoSchedules(ctx context.Context, tenants []string) error {
	ctx, cancel := context.WithTimeout(ctx, eraseTimeout+time.Duration(r.cfg.Schedules)*time.Millisecond)
	defer cancel()
	poll := retry.Policy{First: progressEvery, Max: progressEvery}
	for _, tenant := range tenants {
		err := poll.Do(ctx, func() error {
			left, err := r.hasSchedules(ctx, tenant)
			if left {
				return retry.Again(fmt.Errorf("tenant %s still has schedules", tenant))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
