package store

import (
	"context"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// Get returns a job.
func (s *Store) Get(ctx context.Context, id int64) (job.Job, error) {
	answer, err := s.shardOf(id).read(ctx, "get", spell(id))
	if err != nil {
		return job.Job{}, err
	}
	return jobOrRefusal(id, answer, "")
}

// GetMany returns those of some jobs that exist, in a few calls to each shard.
func (s *Store) GetMany(ctx context.Context, ids []int64) (map[int64]job.Job, error) {
	picks := make([]match, len(ids))
	for i, id := range ids {
		picks[i].ID = id
	}
	jobs, views := map[int64]job.Job{}, map[int64]reply{}
	for i, id := range ids {
		if _, read := views[id]; !read {
			if err := s.readViews(ctx, picks[i:], views); err != nil {
				return nil, err
			}
		}
		if view := views[id]; view.len() > 0 {
			jobs[id] = decodeView(id, view)
		}
	}
	return jobs, nil
}

// Await returns a job once it has finished, or as it is after wait.
func (s *Store) Await(ctx context.Context, id int64, wait time.Duration) (job.Job, error) {
	end := time.Now().Add(wait)
	for pause := 2 * time.Millisecond; ; pause = min(pause*3/2, 250*time.Millisecond) {
		j, err := s.Get(ctx, id)
		if ctx.Err() != nil {
			return job.Job{}, ctx.Err()
		}
		left := time.Until(end)
		if err != nil || j.State.Finished() || left <= 0 {
			return j, err
		}
		if err := sleep(ctx, min(pause, left)); err != nil {
			return job.Job{}, err
		}
	}
}

// Find returns the id of the job that a tenant's idempotency key made.
func (s *Store) Find(ctx context.Context, tenant, key string) (int64, error) {
	id, err := s.shardOfTenant(tenant).read(ctx, "find", keyName(tenant, key))
	if err == nil && id.text() == "" {
		err = job.ErrNotFound.Problem("", "tenant %q has no job with the key %q", tenant, key)
	}
	return parseNumber(id.text()), err
}

// Edit changes a waiting or dead job, and returns it.
func (s *Store) Edit(ctx context.Context, id int64, edit Edit) (job.Job, error) {
	priority := edit.Priority[:min(1, len(edit.Priority))]
	answer, err := s.shardOf(id).run(ctx, "edit",
		spell(id), edit.Run.spell(), edit.Queue, string(priority), edit.Payload, setting(int64(edit.MaxAttempts), 0))
	if err != nil {
		return job.Job{}, err
	}
	if answer.at(0).text() == "queues" {
		return job.Job{}, tooManyQueues(edit.Queue)
	}
	return jobOrRefusal(id, answer, "only a waiting or dead job can be changed")
}

// Replay makes a dead, cancelled or expired job wait again, and returns it.
func (s *Store) Replay(ctx context.Context, id int64) (job.Job, error) {
	answer, err := s.shardOf(id).run(ctx, "replay", newToken(), spell(id))
	if err != nil {
		return job.Job{}, err
	}
	return jobOrRefusal(id, answer, "only a dead, cancelled or expired job can be replayed")
}

// Cancel cancels a waiting or dead job, or with force a running one, whose lease is then void.
func (s *Store) Cancel(ctx context.Context, id int64, force bool) error {
	answer, err := s.shardOf(id).run(ctx, "cancel", spell(id), force)
	switch state := job.State(answer.text()); {
	case err != nil || state == job.Cancelled:
		return err
	case state == job.Running:
		return refuseJob(id, answer.text(), "add force=true to cancel it all the same")
	}
	return refuseJob(id, answer.text(), "there is nothing left to cancel")
}

func jobOrRefusal(id int64, answer reply, rule string) (job.Job, error) {
	if status := answer.at(0).text(); status != "ok" {
		return job.Job{}, refuseJob(id, status, rule)
	}
	return decodeView(id, answer.at(1)), nil
}

// refuseJob explains a script's answer, which is the job's state or "missing".
func refuseJob(id int64, status, rule string) error {
	if status == "missing" {
		return noSuchJob(id)
	}
	return job.ErrWrongState.Problem("", "job %d is %s: %s", id, status, rule)
}

func noSuchJob(id int64) error { return job.ErrNotFound.Problem("", "there is no job %d", id) }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
