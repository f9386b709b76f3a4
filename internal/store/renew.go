package store

import (
	"context"
	"time"
)

// Renewal extends a lease to Length from now. Zero is as long as before.
type Renewal struct {
	Lease  int64
	Length time.Duration
}

// Renewed is the time left on a lease, or why it was not renewed.
type Renewed struct {
	Left time.Duration
	Err  error
}

// Renew extends one lease, and returns the time left.
func (s *Store) Renew(ctx context.Context, lease int64, length time.Duration) (time.Duration, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	renewed := s.RenewAll([]Renewal{{lease, length}})[0]
	return renewed.Left, renewed.Err
}

// RenewAll extends leases, and answers for each in order.
func (s *Store) RenewAll(renewals []Renewal) []Renewed {
	all := gather(renewals, func(r Renewal) *gatherer[Renewal, time.Duration] { return &s.shardOf(r.Lease).renews })
	answers := make([]Renewed, len(all))
	for i, item := range all {
		if answers[i] = (Renewed{item.out, item.err}); item.out < 0 {
			answers[i] = Renewed{Err: leaseLost(item.in.Lease)}
		}
	}
	return answers
}

func (sh *Shard) renew(ctx context.Context, renewals []Renewal) ([]time.Duration, error) {
	args := append(make([]any, 0, 1+2*len(renewals)), len(renewals))
	for _, r := range renewals {
		args = append(args, spell(r.Lease), setting(millis(r.Length), 0))
	}
	answer, err := sh.run(ctx, "renew", args...)
	return decodeLeft(answer), err
}

func decodeLeft(answer reply) []time.Duration {
	left := make([]time.Duration, answer.len())
	for i := range left {
		left[i] = time.Duration(answer.at(i).int()) * time.Millisecond
	}
	return left
}
