package store

import "time"

// Health is what the store last learned of its servers.
type Health struct {
	// Topology is "single", "sentinel" or "cluster".
	Topology string
	// Replicas is how many replicas must confirm a change, in the shard that needs the most.
	Replicas int
	// Memory is the fraction of its maxmemory that the fullest server uses, or 0 if that is unknown.
	Memory float64
	// Warnings name the settings that put jobs at risk, and say what to change.
	Warnings []string
}

// Filling reports whether a server is so full that finished jobs are being trimmed early.
func (h Health) Filling() bool { return h.Memory >= fillingFrom }

const fillingFrom = 0.8

// Health does not call Redis.
func (s *Store) Health() Health { return Health{Topology: "single"} }

func (sh *Shard) retention() time.Duration { return sh.store.retention }
