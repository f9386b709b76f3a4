package bench

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// erasePatience is how long a deployment may take over erasing the next job.
const erasePatience = time.Minute

// join points the rig at a deployment, with a queue and tenants that nobody else uses.
func (r *rig) join(ctx context.Context) error {
	r.queue = "bench-" + strings.ToLower(rand.Text()[:10])
	r.suffix = "-" + r.queue
	r.natsURL = r.cfg.NATS
	if err := r.addNode(r.cfg.Server); err != nil {
		return &ConfigError{"server", "a node's address, such as http://127.0.0.1:8900"}
	}
	if err := r.clients[0].Ready(ctx); err != nil {
		return fmt.Errorf("reaching the deployment: %w", err)
	}
	// Nothing is loaded with a token that could not clean up. No job belongs to this tenant.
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
func (r *rig) erase(ctx context.Context) error {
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
	if err := r.awaitNoJobs(ctx); err != nil || !r.cfg.is("fairness") {
		return err
	}
	_, err := r.clients[0].ChangeQueue(ctx, r.queue, job.QueueChange{Paused: job.Set(false)})
	return err
}

func (r *rig) awaitNoJobs(ctx context.Context) error {
	stall, total := stallWatch{patience: erasePatience, moved: time.Now()}, 0
	for {
		c, err := r.counts(ctx)
		left := int(c.Waiting + c.Running + c.Succeeded + c.Dead + c.Cancelled + c.Expired)
		if err != nil || left == 0 {
			return err
		}
		total = max(total, left)
		r.cfg.Progress("cleaning up", total-left, total)
		if stall.stalled(total - left) {
			return fmt.Errorf("the deployment stopped erasing with %d to go", left)
		}
		time.Sleep(progressEvery)
	}
}

func (r *rig) awaitNoSchedules(ctx context.Context, tenants []string) error {
	ctx, cancel := context.WithTimeout(ctx, erasePatience+time.Duration(r.cfg.Schedules)*time.Millisecond)
	defer cancel()
	for len(tenants) > 0 {
		left, err := r.hasSchedules(ctx, tenants[0])
		if err != nil {
			return err
		}
		if !left {
			tenants = tenants[1:]
		} else if err := sleep(ctx, progressEvery); err != nil {
			return err
		}
	}
	return nil
}
