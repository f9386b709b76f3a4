package store

import (
	"context"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// Fractions of maxmemory. What is left above fullFrom is for draining, which needs room for leases and results.
const (
	fillingFrom = 0.8
	fullFrom    = 0.9

	fillingRetention = time.Hour
	fillingWarning   = "Redis is past 80% of its maxmemory, so finished jobs are kept for only an hour; " +
		"submits are refused from 90%: raise maxmemory or add workers"
)

// retention returns how long the shard keeps finished jobs just now.
func (sh *Shard) retention() time.Duration {
	if sh.status.Load().memory >= fillingFrom {
		return min(sh.store.retention, fillingRetention)
	}
	return sh.store.retention
}

// checkRoom fails if the shard must take in no new work.
func (sh *Shard) checkRoom() error {
	if used := sh.status.Load().memory; used >= fullFrom {
		return job.ErrStoreFull.Problem("", "Redis is using %.0f%% of its maxmemory; waiting jobs still run, which makes room", 100*used)
	}
	return nil
}

func (sh *Shard) submitIfRoom(ctx context.Context, items []*Submission) ([]Submitted, error) {
	if err := sh.checkRoom(); err != nil {
		return nil, err
	}
	return sh.submit(ctx, items)
}

// putSchedulesIfRoom refuses only new schedules, since a pause must always work.
func (sh *Shard) putSchedulesIfRoom(ctx context.Context, puts []SchedulePut) ([]PutResult, error) {
	full := sh.checkRoom()
	if full == nil {
		return sh.putSchedules(ctx, puts)
	}
	isNew := func(p SchedulePut) bool { return p.Version == "" }
	var results []PutResult
	if changes := slices.DeleteFunc(slices.Clone(puts), isNew); len(changes) > 0 {
		var err error
		if results, err = sh.putSchedules(ctx, changes); err != nil {
			return nil, err
		}
	}
	for i, p := range puts {
		if isNew(p) {
			results = slices.Insert(results, i, PutResult{Err: full})
		}
	}
	return results, nil
}
