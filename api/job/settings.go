package job

import "encoding/json"

// Setting is one field of a change. The zero Setting leaves the value as it is.
type Setting[T any] struct {
	value          T
	given, cleared bool
}

// Set returns a Setting that gives a value.
func Set[T any](value T) Setting[T] { return Setting[T]{value: value, given: true} }

// Clear returns a Setting that removes a value, so that the default applies.
func Clear[T any]() Setting[T] { return Setting[T]{cleared: true} }

// Value returns the value, and whether the Setting gives one.
func (s Setting[T]) Value() (T, bool) { return s.value, s.given }

// IsZero reports whether the Setting changes nothing.
func (s Setting[T]) IsZero() bool { return !s.given && !s.cleared }

// MarshalJSON implements json.Marshaler.
func (s Setting[T]) MarshalJSON() ([]byte, error) {
	if !s.given {
		return []byte("null"), nil
	}
	return json.Marshal(s.value)
}

// TenantSettings are the limits in force for a tenant. A nil one is no limit.
type TenantSettings struct {
	// MaxRunning bounds its valid leases, over all queues and priorities.
	MaxRunning *int `json:"max_running"`
	// In any T seconds at most Burst + Rate × T of its jobs start.
	Rate  *float64 `json:"rate"`
	Burst int      `json:"burst"`
	// Weight is its share of the workers, from 1 to 1,000.
	Weight int `json:"weight"`
	// MaxWaiting bounds its waiting jobs: a submit beyond it gets ErrTenantFull.
	MaxWaiting *int `json:"max_waiting"`
	Paused     bool `json:"paused"`
}

// TenantChange changes some of a tenant's settings, or of the tenant defaults.
type TenantChange struct {
	MaxRunning Setting[int]     `json:"max_running,omitzero"`
	Rate       Setting[float64] `json:"rate,omitzero"`
	Burst      Setting[int]     `json:"burst,omitzero"`
	Weight     Setting[int]     `json:"weight,omitzero"`
	MaxWaiting Setting[int]     `json:"max_waiting,omitzero"`
	Paused     Setting[bool]    `json:"paused,omitzero"`
}

// TenantStatus is a tenant's settings and counts.
type TenantStatus struct {
	Name string `json:"name"`
	TenantSettings
	// Own names the settings that the tenant has values for. The rest are the tenant defaults.
	Own  []string `json:"own"`
	Jobs Counts   `json:"jobs"`
}

// QueueChange changes some of a queue's settings.
type QueueChange struct {
	Rate   Setting[float64] `json:"rate,omitzero"`
	Burst  Setting[int]     `json:"burst,omitzero"`
	Paused Setting[bool]    `json:"paused,omitzero"`
}

// QueueStatus is a queue's settings, which hold over all tenants, and its counts.
type QueueStatus struct {
	Name   string   `json:"name"`
	Rate   *float64 `json:"rate"`
	Burst  int      `json:"burst"`
	Paused bool     `json:"paused"`
	Stats
}

// WorkerStatus is a worker that has been heard from in the last minute, or that holds a lease over HTTP.
type WorkerStatus struct {
	Name   string   `json:"name"`
	Queues []string `json:"queues"`
	// Slots is nil for a worker that uses HTTP, which does not say.
	Slots    *int `json:"slots"`
	Running  int  `json:"running"`
	LastSeen Time `json:"last_seen"`
}
