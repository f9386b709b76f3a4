package store

import "context"

// borrow carries a shard's requests for a part of a queue's rate to the first shard, and the
// loans back. See lua/include/loans.lua.
func (sh *Shard) borrow(ctx context.Context, requests reply) error {
	for i := range requests.len() {
		request, _ := requests.at(i).value.([]any)
		loan, err := sh.store.shards[0].run(ctx, "lend", request...)
		if err == nil && loan.len() > 0 {
			_, err = sh.run(ctx, "borrow", request[0], loan.at(0).text(), loan.at(1).text(), loan.at(2).text())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
