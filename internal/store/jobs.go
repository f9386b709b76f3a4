package store

import (
	"context"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/retry"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// Get returns a job.
func (s *Store) Get(ctx context.Context, id int64) (job.Job, error) {
	answer, err := s.ShardOf(id).Run(ctx, "job/get_job", codec.EncodeID(id))
	if err != nil {
		return job.Job{}, err
	}
	return jobOrRefusal(id, answer, "")
}

// GetMany returns those of some jobs that exist, in a few calls to each shard.
func (s *Store) GetMany(ctx context.Context, ids []int64) (map[int64]job.Job, error) {
	jobs, views := map[int64]job.Job{}, map[int64]codec.Reply{}
	for i, id := range ids {
		if _, read := views[id]; !read {
			if err := s.ReadViews(ctx, ids[i:], views); err != nil {
				return nil, err
			}
		}
		if view := views[id]; view.Len() > 0 {
			jobs[id] = codec.DecodeView(id, view)
		}
	}
	return jobs, nil
}

// ReadViews adds to views the first of some jobs, and those of its shard that fit in the same reply.
func (s *Store) ReadViews(ctx context.Context, ids []int64, views map[int64]codec.Reply) error {
	const most = 200
	sh := s.ShardOf(ids[0])
	ids = slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return s.ShardOf(id) != sh })
	answer, err := sh.Run(ctx, "job/get_jobs", codec.JoinIDs(ids[:min(len(ids), most)]))
	for i := range answer.Len() {
		views[ids[i]] = answer.At(i)
	}
	return err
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
		if err := retry.Sleep(ctx, min(pause, left)); err != nil {
			return job.Job{}, err
		}
	}
}

// Find returns the id of the job that a tenant's idempotency key made.
func (s *Store) Find(ctx context.Context, tenant, key string) (int64, error) {
	id, err := s.ShardOfTenant(tenant).Run(ctx, "job/find_key", codec.KeyName(tenant, key))
	if err == nil && id.Text() == "" {
		err = job.ErrNotFound.Problem("", "tenant %q has no job with the key %q", tenant, key)
	}
	return codec.ParseID(id.Text()), err
}

// Edit changes a waiting or dead job, and returns it.
func (s *Store) Edit(ctx context.Context, id int64, edit Edit) (job.Job, error) {
	priority := edit.Priority[:min(1, len(edit.Priority))]
	answer, err := s.ShardOf(id).RunConfirmed(ctx, "job/edit_job",
		codec.EncodeID(id), edit.Run.encode(), edit.Queue, string(priority), edit.Payload, codec.UnlessDefault(int64(edit.MaxAttempts), 0))
	if err != nil {
		return job.Job{}, err
	}
	if answer.At(0).Text() == "queues" {
		return job.Job{}, tooManyQueues(edit.Queue)
	}
	return jobOrRefusal(id, answer, "only a waiting or dead job can be changed")
}

// Replay makes a dead, cancelled or expired job wait again, and returns it.
func (s *Store) Replay(ctx context.Context, id int64) (job.Job, error) {
	answer, err := s.ShardOf(id).RunConfirmed(ctx, "job/replay_job", NewToken(), codec.EncodeID(id))
	if err != nil {
		return job.Job{}, err
	}
	return jobOrRefusal(id, answer, "only a dead, cancelled or expired job can be replayed")
}

// Cancel cancels a waiting or dead job, or with force a running one, whose lease then ends.
func (s *Store) Cancel(ctx context.Context, id int64, force bool) error {
	answer, err := s.ShardOf(id).RunConfirmed(ctx, "job/cancel_job", codec.EncodeID(id), force)
	switch state := job.State(answer.Text()); {
	case err != nil || state == job.Cancelled:
		return err
	case state == job.Running:
		return refuseJob(id, answer.Text(), "add force=true to cancel it all the same")
	}
	return refuseJob(id, answer.Text(), "there is nothing left to cancel")
}

func jobOrRefusal(id int64, answer codec.Reply, rule string) (job.Job, error) {
	if status := answer.At(0).Text(); status != "ok" {
		return job.Job{}, refuseJob(id, status, rule)
	}
	return codec.DecodeView(id, answer.At(1)), nil
}

// refuseJob explains a script's answer, which is the job's state or "missing".
func refuseJob(id int64, status, rule string) error {
	if status == "missing" {
		return noSuchJob(id)
	}
	return job.ErrWrongState.Problem("", "job %d is %s: %s", id, status, rule)
}

func noSuchJob(id int64) error { return job.ErrNotFound.Problem("", "there is no job %d", id) }
