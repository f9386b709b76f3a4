package store

import (
	"context"
)

// reservationRequest asks for a part of a queue's rate.
type reservationRequest struct {
	Queue  string
	Starts int
	// LeftFrom and LeftUntil are what the shard has left of its last reservation. Missed means that it used none of it.
	LeftFrom, LeftUntil string
	Missed              bool
}

// reserveRates carries a shard's requests for a part of a queue's rate to the first shard, and the
// reservations back. See lua/lib/rate_reservations.lua.
func (sh *Shard) reserveRates(ctx context.Context, requests []reservationRequest) error {
	for _, r := range requests {
		var reserved struct{ Rate, From, Ending string }
		err := sh.store.shards[0].RunConfirmed(ctx, "limit/reserve_rate", &reserved, r.Queue, r.Starts, r.LeftFrom, r.LeftUntil, r.Missed)
		if err == nil && reserved.Rate != "" {
			err = sh.RunConfirmed(ctx, "limit/apply_reservation", nil, r.Queue, reserved.Rate, reserved.From, reserved.Ending)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
