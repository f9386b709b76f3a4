package store

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// A link is a shard's connections to the server that is its primary. A failover replaces it.
type link struct {
	address string
	client  *redis.Client
	// closed ends when the link does.
	closed context.Context
	cancel context.CancelFunc
}

func (sh *Shard) newLink() *link {
	l := &link{address: sh.store.locator.addressOf(sh.number)}
	l.client = connect(sh.store.locator.options, l.address)
	l.closed, l.cancel = context.WithCancel(context.Background())
	return l
}

// close also ends the calls that are waiting for an answer, which a frozen server would never give.
func (l *link) close() {
	l.cancel()
	_ = l.client.Close() // fails only if a connection is already broken
}

// attend starts the loops that last as long as a link.
func (sh *Shard) attend(l *link) {
	sh.store.running.Go(func() { sh.listen(l) })
	sh.store.running.Go(func() { sh.watch(l) })
}

// relink moves each shard whose primary has changed.
func (s *Store) relink() {
	s.linking.Lock()
	defer s.linking.Unlock()
	moves := map[string]string{}
	for _, sh := range s.shards {
		if old := sh.link.Load(); s.closed.Err() == nil && old.address != s.locator.addressOf(sh.number) {
			l := sh.newLink()
			sh.link.Store(l)
			old.close()
			sh.attend(l)
			moves[old.address] = l.address
		}
	}
	for from, to := range moves {
		s.log.Warn("Redis has a new primary", "from", from, "to", to)
	}
}
