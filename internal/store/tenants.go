package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// Tenant returns a tenant. One that has never been used has no jobs, and the defaults.
func (s *Store) Tenant(ctx context.Context, name string) (job.TenantStatus, error) {
	rows, err := s.ShardOfTenant(name).Run(ctx, "query/list_tenants", "one", name)
	return decodeTenant(rows.At(1), rows.At(0)), err
}

// Tenants returns up to limit tenants that have a job or a setting, by name, from after the one named.
func (s *Store) Tenants(ctx context.Context, after string, limit int) ([]job.TenantStatus, error) {
	rows, err := s.readAll(ctx, "query/list_tenants", "after", after, limit)
	tenants := []job.TenantStatus{}
	for _, row := range rows {
		if row.At(0).Text() != codec.DefaultsName {
			tenants = append(tenants, decodeTenant(row, rows[0]))
		}
	}
	slices.SortFunc(tenants, func(a, b job.TenantStatus) int { return strings.Compare(a.Name, b.Name) })
	return tenants[:min(limit, len(tenants))], err
}

// ChangeTenant changes a tenant's settings on every node, and returns the tenant.
func (s *Store) ChangeTenant(ctx context.Context, name string, c job.TenantChange) (job.TenantStatus, error) {
	if err := s.changeTenant(ctx, []*Shard{s.ShardOfTenant(name)}, name, c); err != nil {
		return job.TenantStatus{}, err
	}
	return s.Tenant(ctx, name)
}

// DeleteTenant erases a tenant's settings, schedules, jobs and keys. What takes over a second is left to the sweeper.
func (s *Store) DeleteTenant(ctx context.Context, name string) error {
	token := NewToken()
	for until := time.Now().Add(time.Second); time.Now().Before(until); {
		done, err := s.ShardOfTenant(name).RunConfirmed(ctx, "admin/erase_tenant", token, name)
		if err != nil || done.Int() == 1 {
			return err
		}
	}
	return nil
}

// TenantDefaults returns the settings of a tenant that has none of its own.
func (s *Store) TenantDefaults(ctx context.Context) (job.TenantSettings, error) {
	defaults, err := s.Tenant(ctx, codec.DefaultsName)
	return defaults.TenantSettings, err
}

// ChangeTenantDefaults changes the defaults on every node, and returns them.
func (s *Store) ChangeTenantDefaults(ctx context.Context, c job.TenantChange) (job.TenantSettings, error) {
	if err := s.changeTenant(ctx, s.shards, codec.DefaultsName, c); err != nil {
		return job.TenantSettings{}, err
	}
	// The sweeper releases the lanes that the old defaults throttled, a part at a time. It may be asleep.
	until := time.Now().Add(time.Second)
	for _, sh := range s.shards {
		for more := true; more && time.Now().Before(until); {
			swept, err := sh.Sweep(ctx)
			more = err == nil && swept.Next == 0
		}
	}
	return s.TenantDefaults(ctx)
}

func (s *Store) changeTenant(ctx context.Context, shards []*Shard, name string, c job.TenantChange) error {
	return configure(ctx, shards, "limit/set_tenant", name, codec.TenantChanges(c)...)
}

// decodeTenant reads two rows of lua/query/list_tenants.lua.
func decodeTenant(row, defaults codec.Reply) job.TenantStatus {
	t := job.TenantStatus{Name: row.At(0).Text(), Own: []string{}}
	addCounts(&t.Jobs, row)
	column := 7
	next := func(name string) codec.Reply {
		if column++; row.At(column).Value == "" {
			return defaults.At(column)
		}
		t.Own = append(t.Own, name)
		return row.At(column)
	}
	t.MaxRunning = optionalInt(next("max_running"))
	t.Rate = optionalRate(next("rate"))
	t.Burst = max(1, int(next("burst").Int()))
	t.Weight = max(1, int(next("weight").Int()))
	t.MaxWaiting = optionalInt(next("max_waiting"))
	t.Paused = next("paused").Int() == 1
	return t
}
