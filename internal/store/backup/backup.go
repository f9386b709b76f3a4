// Package backup reads all that a store holds for an export, and stores it again for an import.
package backup

import "github.com/ninesharp/ninesharp/internal/store"

// Service works on one store.
type Service struct{ store *store.Store }

// New returns the service of a store.
func New(s *store.Store) Service { return Service{s} }
