package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// defaultsName is the name of the row that holds the tenant defaults.
const defaultsName = ""

// Tenant returns a tenant. One that has never been used has no jobs, and the defaults.
func (s *Store) Tenant(ctx context.Context, name string) (job.TenantStatus, error) {
	rows, err := s.shardOfTenant(name).read(ctx, "tenants", "one", name)
	return decodeTenant(rows.at(1), rows.at(0)), err
}

// Tenants returns up to limit tenants that have a job or a setting, by name, from after the one named.
func (s *Store) Tenants(ctx context.Context, after string, limit int) ([]job.TenantStatus, error) {
	rows, err := s.readAll(ctx, "tenants", "after", after, limit)
	tenants := []job.TenantStatus{}
	for _, row := range rows {
		if row.at(0).text() != defaultsName {
			tenants = append(tenants, decodeTenant(row, rows[0]))
		}
	}
	slices.SortFunc(tenants, func(a, b job.TenantStatus) int { return strings.Compare(a.Name, b.Name) })
	return tenants[:min(limit, len(tenants))], err
}

// ChangeTenant changes a tenant's settings on every node, and returns the tenant.
func (s *Store) ChangeTenant(ctx context.Context, name string, c job.TenantChange) (job.TenantStatus, error) {
	if err := s.changeTenant(ctx, []*Shard{s.shardOfTenant(name)}, name, c); err != nil {
		return job.TenantStatus{}, err
	}
	return s.Tenant(ctx, name)
}

// DeleteTenant erases a tenant's settings, schedules, jobs and keys. What takes over a second is left to the sweeper.
func (s *Store) DeleteTenant(ctx context.Context, name string) error {
	token := newToken()
	for until := time.Now().Add(time.Second); time.Now().Before(until); {
		done, err := s.shardOfTenant(name).run(ctx, "erase", token, name)
		if err != nil || done.int() == 1 {
			return err
		}
	}
	return nil
}

// TenantDefaults returns the settings of a tenant that has none of its own.
func (s *Store) TenantDefaults(ctx context.Context) (job.TenantSettings, error) {
	defaults, err := s.Tenant(ctx, defaultsName)
	return defaults.TenantSettings, err
}

// ChangeTenantDefaults changes the defaults on every node, and returns them.
func (s *Store) ChangeTenantDefaults(ctx context.Context, c job.TenantChange) (job.TenantSettings, error) {
	if err := s.changeTenant(ctx, s.shards, defaultsName, c); err != nil {
		return job.TenantSettings{}, err
	}
	// The sweeper lets go the lanes that the old defaults held, a part at a time. It may be asleep.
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
	return configure(ctx, shards, "settenant", name, tenantChanges(c)...)
}

func tenantChanges(c job.TenantChange) []changes {
	return []changes{
		change("maxRunning", c.MaxRunning), change("rate", c.Rate), change("burst", c.Burst),
		change("weight", c.Weight), change("maxWaiting", c.MaxWaiting), change("paused", c.Paused),
	}
}

// decodeTenant reads two rows of lua/tenants.lua.
func decodeTenant(row, defaults reply) job.TenantStatus {
	t := job.TenantStatus{Name: row.at(0).text(), Own: []string{}}
	addCounts(&t.Jobs, row)
	column := 7
	next := func(name string) reply {
		if column++; row.at(column).value == "" {
			return defaults.at(column)
		}
		t.Own = append(t.Own, name)
		return row.at(column)
	}
	t.MaxRunning = optionalInt(next("max_running"))
	t.Rate = optionalRate(next("rate"))
	t.Burst = max(1, int(next("burst").int()))
	t.Weight = max(1, int(next("weight").int()))
	t.MaxWaiting = optionalInt(next("max_waiting"))
	t.Paused = next("paused").int() == 1
	return t
}
