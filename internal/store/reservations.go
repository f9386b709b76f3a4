package store

import (
	"context"

	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// borrow carries a shard's requests for a part of a queue's rate to the first shard, and the
// loans back. See lua/lib/rate_reservations.lua.
func (sh *Shard) reserveRates(ctx context.Context, requests codec.Reply) error {
	for i := range requests.Len() {
		request, _ := requests.At(i).Value.([]any)
		loan, err := sh.store.shards[0].RunConfirmed(ctx, "limit/reserve_rate", request...)
		if err == nil && loan.Len() > 0 {
			_, err = sh.RunConfirmed(ctx, "limit/apply_reservation", request[0], loan.At(0).Text(), loan.At(1).Text(), loan.At(2).Text())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
