// Package stats keeps what nodes count together: the history behind the charts, the forecast,
// and what alerts have yet to report.
package stats

import "github.com/ninesharp/ninesharp/internal/store"

// Service works on one store.
type Service struct{ store *store.Store }

// New returns the service of a store.
func New(s *store.Store) Service { return Service{s} }

// firstShard has all the counters and the claims on alerts.
func (s Service) firstShard() *store.Shard { return s.store.Shards()[0] }
