package store

import (
	"context"
	"time"

	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// Renewed is the time left on a lease, or why it was not renewed.
type Renewed struct {
	Left time.Duration
	Err  error
}

// Renew extends one lease to a length from now, or with 0 for as long as before, and returns the time left.
func (s *Store) Renew(ctx context.Context, lease int64, length time.Duration) (time.Duration, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	renewed := s.RenewAll([]protocol.Renewal{{Lease: lease, Length: length}})[0]
	return renewed.Left, renewed.Err
}

// RenewAll extends leases, and answers for each in order.
func (s *Store) RenewAll(renewals []protocol.Renewal) []Renewed {
	answers := make([]Renewed, len(renewals))
	var sent []protocol.Renewal
	var places []int
	for i, renewal := range renewals {
		if s.ShardOf(renewal.Lease).isPassedOver() {
			answers[i].Err = shardAway()
		} else {
			sent = append(sent, renewal)
			places = append(places, i)
		}
	}
	for i, item := range sendBatched(sent, func(r protocol.Renewal) *batcher[protocol.Renewal, time.Duration] { return &s.ShardOf(r.Lease).renews }) {
		answers[places[i]] = Renewed{item.out, item.err}
		if item.out < 0 {
			answers[places[i]] = Renewed{Err: notRenewed(item.in.Lease, item.out)}
		}
	}
	return answers
}

// notRenewed returns the error for a script's answer that is not a time left.
func notRenewed(lease int64, answer time.Duration) error {
	if answer == layout.RenewalCancelled*time.Millisecond {
		return leaseCancelled(lease)
	}
	return leaseLost(lease)
}

func (sh *Shard) renew(ctx context.Context, renewals []protocol.Renewal) ([]time.Duration, error) {
	args := append(make([]any, 0, 1+2*len(renewals)), len(renewals))
	for _, r := range renewals {
		args = append(args, codec.EncodeID(r.Lease), codec.UnlessDefault(codec.Millis(r.Length), 0))
	}
	return sh.extend(ctx, "worker/renew_leases", args)
}

// extend runs a script that answers with the milliseconds left on each of some leases.
func (sh *Shard) extend(ctx context.Context, script string, args []any) ([]time.Duration, error) {
	var millis []int64
	err := sh.RunConfirmed(ctx, script, &millis, args...)
	left := make([]time.Duration, len(millis))
	for i := range left {
		left[i] = time.Duration(millis[i]) * time.Millisecond
	}
	return left, err
}
