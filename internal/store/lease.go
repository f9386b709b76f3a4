package store

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

const (
	leaseReplyBytes = 2 << 20
	slowPoll        = time.Second // covers a lost wake-up
)

// Lease starts due jobs for a worker that has no tickets. It returns as soon as it has one,
// or empty after the request's Wait.
func (s *Store) Lease(ctx context.Context, request LeaseRequest) ([]job.Lease, error) {
	call := leaseCall{LeaseRequest: request, token: newToken()}
	if request.Key != "" {
		call.token = digestOf(request.Worker, []byte(request.Key))
	}
	end := time.Now().Add(request.Wait)
	poller := s.pollers.join(request.Queues)
	passOn := true // whether this call may leave work for another
	defer func() { s.pollers.leave(poller, passOn) }()
	for {
		grants, again, err := s.leaseOnce(ctx, &call)
		passOn = err != nil || again != Never || len(grants) > 0 && len(s.shards) > 1
		if len(grants) > 0 {
			return whenStarted(grants), nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		left := time.Until(end)
		// With no wait left it still goes on, briefly, while the script stopped only at its bound.
		if err != nil || left <= 0 && (again > 0 || left < -time.Second) {
			return nil, err
		}
		select {
		case <-poller.woken:
		case <-time.After(min(again, left, slowPoll)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

type leaseCall struct {
	LeaseRequest
	token string
}

// leaseOnce asks each shard in turn. again is how soon there may be more to get.
func (s *Store) leaseOnce(ctx context.Context, call *leaseCall) (grants []Grant, again time.Duration, err error) {
	if call.Key != "" && len(s.shards) > 1 {
		// An earlier call may have been served by any shard.
		for _, sh := range s.shards {
			earlier, _, err := sh.lease(ctx, call, 0, 0)
			if err != nil {
				return nil, Never, err
			}
			grants = append(grants, earlier...)
		}
		if len(grants) > 0 {
			return grants, 0, nil
		}
	}
	again = Never
	bytes := leaseReplyBytes
	for _, sh := range shuffled(s.shards) {
		more, wait, failed := sh.lease(ctx, call, call.Count-len(grants), bytes)
		grants, again = append(grants, more...), min(again, wait)
		if failed != nil {
			return grants, Never, failed
		}
		for i := range more {
			bytes -= len(more[i].Job.Payload)
		}
		if len(grants) >= call.Count || bytes <= 0 || len(more) > 0 && more[0].StartIn > 0 {
			break
		}
	}
	return grants, again, nil
}

// lease grants up to count leases, or returns those that the call's token has already.
func (sh *Shard) lease(ctx context.Context, call *leaseCall, count, bytes int) ([]Grant, time.Duration, error) {
	answer, err := sh.run(ctx, "lease", call.token, call.Worker, strings.Join(shuffled(call.Queues), " "),
		min(count, job.MaxBatch), millis(call.Length), bytes, call.Wait > 0)
	grants := decodeGrants(answer.at(0).int(), answer.at(2))
	sh.store.observeStarts(answer.at(0).int(), grants)
	if err == nil && answer.at(3).len() > 0 {
		return grants, 0, sh.borrow(ctx, answer.at(3))
	}
	return grants, answer.at(1).wait(), err
}

// whenStarted waits until the rates let every job start, since HTTP has no way to say "in a moment".
func whenStarted(grants []Grant) []job.Lease {
	var wait time.Duration
	for i := range grants {
		wait = max(wait, grants[i].StartIn)
	}
	time.Sleep(wait)
	leases := make([]job.Lease, len(grants))
	for i := range grants {
		leases[i] = grants[i].Lease
		leases[i].ExpiresIn = max(0, float64(int64(leases[i].ExpiresIn*1000+0.5)-wait.Milliseconds())/1000)
	}
	return leases
}

// shuffled gives each of several an equal chance to be served first.
func shuffled[T any](items []T) []T {
	if len(items) > 1 {
		items = slices.Clone(items)
		rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	}
	return items
}

// GetLease returns a lease while it is valid.
func (s *Store) GetLease(ctx context.Context, lease int64) (job.Lease, error) {
	answer, err := s.shardOf(lease).read(ctx, "getlease", spell(lease))
	if err != nil {
		return job.Lease{}, err
	}
	grants := decodeGrants(answer.at(0).int(), answer.at(1))
	if len(grants) == 0 {
		return job.Lease{}, job.ErrNotFound.Problem("", "lease %d has ended, or never was", lease)
	}
	return grants[0].Lease, nil
}

// Release gives a leased job back, with its attempt refunded.
func (s *Store) Release(ctx context.Context, lease int64) error {
	answer, err := s.shardOf(lease).run(ctx, "release", newToken(), spell(lease))
	s.observeEnds(answer.at(1))
	if err == nil && answer.at(0).text() != "ok" {
		return leaseLost(lease)
	}
	return err
}

func leaseLost(lease int64) error {
	return job.ErrLeaseLost.Problem("", "lease %d is not valid: it expired, was replaced, or has ended; nothing was changed", lease)
}
