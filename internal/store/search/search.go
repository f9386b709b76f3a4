// Package search finds the jobs that match a filter, and lists, replays, cancels or purges them.
package search

import "github.com/ninesharp/ninesharp/internal/store"

// Service works on one store.
type Service struct{ store *store.Store }

// New returns the service of a store.
func New(s *store.Store) Service { return Service{s} }
