// Package backup reads all that a store holds for an export, and stores it again for an import.
package backup

import "github.com/ninesharp/ninesharp/internal/store"

// Service works on one store.
type Service struct {
	store     *store.Store
	migrating bool
}

// New returns the service of a store.
func New(s *store.Store) Service { return Service{store: s} }

// ForMigration returns a service that restores what a migration reads: running jobs keep their leases, and nothing
// is refused for want of room. Its calls fail once the migration is over.
func ForMigration(s *store.Store) Service { return Service{store: s, migrating: true} }
