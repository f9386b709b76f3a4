package store

import (
	"context"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/retry"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// Get returns a job.
func (s *Store) Get(ctx context.Context, id int64) (job.Job, error) {
	jobs, err := s.GetMany(ctx, []int64{id})
	j, found := jobs[id]
	if err == nil && !found {
		err = noSuchJob(id)
	}
	return j, err
}

// GetMany returns those of some jobs that exist, in a few calls to each shard.
func (s *Store) GetMany(ctx context.Context, ids []int64) (map[int64]job.Job, error) {
	jobs, views := map[int64]job.Job{}, map[int64]codec.View{}
	for i, id := range ids {
		if _, read := views[id]; !read {
			if err := s.ReadViews(ctx, ids[i:], views); err != nil {
				return nil, err
			}
		}
		if view := views[id]; view.ID != "" {
			stored, err := view.Decode()
			if err != nil {
				return nil, err
			}
			jobs[id] = stored.Job
		}
	}
	return jobs, nil
}

// ReadViews adds to views the first of some jobs, and those of its shard that fit in the same reply.
func (s *Store) ReadViews(ctx context.Context, ids []int64, views map[int64]codec.View) error {
	const most = 200
	sh := s.ShardOf(ids[0])
	ids = slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return s.ShardOf(id) != sh })
	var read []codec.View
	err := sh.Run(ctx, "job/get_jobs", &read, codec.JoinIDs(ids[:min(len(ids), most)]))
	for i, view := range read {
		views[ids[i]] = view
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
	var id string
	err := s.ShardOfTenant(tenant).Run(ctx, "job/find_key", &id, codec.KeyName(tenant, key))
	if err == nil && id == "" {
		err = job.ErrNotFound.Problem("", "tenant %q has no job with the key %q", tenant, key)
	}
	return codec.ParseID(id), err
}

// Edit changes a waiting or dead job, and returns it.
func (s *Store) Edit(ctx context.Context, id int64, edit Edit) (job.Job, error) {
	if edit.Payload != nil {
		if err := s.ShardOf(id).CheckRoom(); err != nil {
			return job.Job{}, err
		}
	}
	priority := edit.Priority[:min(1, len(edit.Priority))]
	var reply changed
	err := s.ShardOf(id).RunConfirmed(ctx, "job/edit_job", &reply, NewToken(),
		codec.EncodeID(id), edit.Run.encode(), edit.Queue, string(priority), edit.Payload, codec.UnlessDefault(int64(edit.MaxAttempts), 0))
	if err != nil {
		return job.Job{}, err
	}
	switch reply.Refused {
	case layout.AnswerTooManyQueues:
		return job.Job{}, tooManyQueues(edit.Queue)
	case layout.AnswerExpiresFirst:
		return job.Job{}, job.ErrInvalid.Problem("run_at", "the job would expire unrun, since its expires_at is %s; choose a time before that, or submit another job",
			reply.ExpiresAt.UTC().Format(time.RFC3339))
	}
	return reply.jobOrRefusal(id, "only a waiting or dead job can be changed")
}

// Replay makes a dead, cancelled or expired job wait again, and returns it.
func (s *Store) Replay(ctx context.Context, id int64) (job.Job, error) {
	var reply changed
	if err := s.ShardOf(id).RunConfirmed(ctx, "job/replay_job", &reply, NewToken(), codec.EncodeID(id)); err != nil {
		return job.Job{}, err
	}
	return reply.jobOrRefusal(id, "only a dead, cancelled or expired job can be replayed")
}

// Cancel cancels a waiting or dead job, or with force a running one, whose lease then ends.
func (s *Store) Cancel(ctx context.Context, id int64, force bool) error {
	var state job.State
	err := s.ShardOf(id).RunConfirmed(ctx, "job/cancel_job", &state, NewToken(), codec.EncodeID(id), force)
	switch {
	case err != nil || state == job.Cancelled:
		return err
	case state == job.Running:
		return refuseJob(id, state, "add force=true to cancel it all the same")
	}
	return refuseJob(id, state, "there is nothing left to cancel")
}

// changed is the reply of a script that changes one job.
type changed struct {
	Job       *codec.View
	Refused   string
	ExpiresAt time.Time
}

func (c changed) jobOrRefusal(id int64, rule string) (job.Job, error) {
	if c.Job == nil {
		return job.Job{}, refuseJob(id, job.State(c.Refused), rule)
	}
	stored, err := c.Job.Decode()
	return stored.Job, err
}

// refuseJob explains a refusal by the job's state, which is empty if it is missing.
func refuseJob(id int64, state job.State, rule string) error {
	if state == "" {
		return noSuchJob(id)
	}
	return job.ErrWrongState.Problem("", "job %d is %s: %s", id, state, rule)
}

func noSuchJob(id int64) error { return job.ErrNotFound.Problem("", "there is no job %d", id) }
