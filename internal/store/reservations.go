package store

import (
	"context"

	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// reserveRates carries a shard's requests for a part of a queue's rate to the first shard, and the
// reservations back. See lua/lib/rate_reservations.lua.
func (sh *Shard) reserveRates(ctx context.Context, requests codec.Reply) error {
	for i := range requests.Len() {
		request, _ := requests.At(i).Value.([]any)
		reservation, err := sh.store.shards[0].RunConfirmed(ctx, "limit/reserve_rate", request...)
		if err == nil && reservation.Len() > 0 {
			_, err = sh.RunConfirmed(ctx, "limit/apply_reservation", request[0],
				reservation.At(0).Text(), reservation.At(1).Text(), reservation.At(2).Text())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
