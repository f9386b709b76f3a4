// Package stats keeps what nodes count together: the history behind the charts, the forecast, and what alerts have yet to tell.
package stats

import "github.com/ninesharp/ninesharp/internal/store"

// Service works on one store.
type Service struct{ store *store.Store }

// New returns the service of a store.
func New(s *store.Store) Service { return Service{s} }
